# Writes the templates that are named as arguments as the C array of sql/template.h.
BEGIN { print "#include \"sql/template.h\"\n\nconst Template templates[] = {" }

FNR == 1 {
    name = FILENAME
    sub(/.*\/templates\//, "", name)
    sub(/\.in$/, "", name)
    printf "%s    {\"%s\",\n", (NR > 1 ? "    },\n" : ""), name
}

{
    gsub(/[\\"?]/, "\\\\&")
    print "     \"" $0 "\\n\""
}

END { print "    },\n    {0},\n};" }
