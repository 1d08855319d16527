// Reads [[grammar, text], ...] as JSON, and prints for each text its errors and its number of statements.
// esbuild bundles this file first, because Node can't load the parser's modules as they are.
import { readFileSync } from "node:fs";
import { HiveSQL, SparkSQL, TrinoSQL } from "dt-sql-parser";

const parsers = { hive: new HiveSQL(), spark: new SparkSQL(), trino: new TrinoSQL() };
const results = JSON.parse(readFileSync(0, "utf8")).map(([grammar, text]) => ({
  errors: parsers[grammar].validate(text).map((error) => `line ${error.startLine}: ${error.message}`),
  statements: parsers[grammar].splitSQLByStatement(text)?.length,
}));
console.log(JSON.stringify(results));
