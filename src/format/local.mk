src_liblakemount_a_SOURCES += src/format/formats.h
src_liblakemount_a_SOURCES += src/format/reader.c
src_liblakemount_a_SOURCES += src/format/reader.h
