-- A catalog of format 1, which every later release must still open. Never edit it: add a file for a new format.
PRAGMA user_version = 1;
CREATE TABLE verdicts (directory TEXT, is_group INTEGER NOT NULL, settings TEXT, reason TEXT NOT NULL,
                       PRIMARY KEY (directory, settings)) WITHOUT ROWID;
CREATE TABLE tables (schema TEXT, name TEXT, home TEXT NOT NULL, kind TEXT NOT NULL, directory TEXT NOT NULL,
                     stem TEXT NOT NULL, PRIMARY KEY (schema, name)) WITHOUT ROWID;
CREATE TABLE columns (owner TEXT, shape TEXT, columns TEXT NOT NULL, PRIMARY KEY (owner, shape));
CREATE TABLE history (owner TEXT, number INTEGER, time INTEGER NOT NULL, change TEXT NOT NULL,
                      PRIMARY KEY (owner, number)) WITHOUT ROWID;
CREATE TABLE profiles (owner TEXT, key TEXT, seal BLOB NOT NULL, profile BLOB NOT NULL, PRIMARY KEY (owner, key));
CREATE TABLE contents (path TEXT PRIMARY KEY, digest TEXT NOT NULL, time INTEGER NOT NULL) WITHOUT ROWID;

INSERT INTO verdicts VALUES
    ('', 1, '', 'it is the source'),
    ('s/', 1, 'e3b0c44298fc1c149afbf4c8996fb924', 'it was so in format 1'),
    ('s/eu/', 0, 'e3b0c44298fc1c149afbf4c8996fb924', 'it holds only files');
INSERT INTO tables VALUES
    ('s', 'eu_2', 's/', 'd', 's/eu/', ''),
    ('s', 'eu', 's/', 'f', 's/', 'eu');
INSERT INTO history VALUES ('d s/eu/', 1, 1700000000, 'added the column city');
