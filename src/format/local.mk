src_liblakemount_a_SOURCES += src/format/formats.h
src_liblakemount_a_SOURCES += src/format/reader.c
src_liblakemount_a_SOURCES += src/format/reader.h
src_liblakemount_a_SOURCES += src/format/binary/bits.c
src_liblakemount_a_SOURCES += src/format/binary/bits.h
src_liblakemount_a_SOURCES += src/format/binary/cells.c
src_liblakemount_a_SOURCES += src/format/binary/cells.h
src_liblakemount_a_SOURCES += src/format/binary/cursor.h
