src_liblakemount_a_SOURCES += src/sql/sql.h
src_liblakemount_a_SOURCES += src/sql/sql.c
