src_liblakemount_a_SOURCES += src/write/export.c
src_liblakemount_a_SOURCES += src/write/export.h
src_liblakemount_a_SOURCES += src/write/export_place.c
src_liblakemount_a_SOURCES += src/write/export_place.h
src_liblakemount_a_SOURCES += src/write/gzip.c
src_liblakemount_a_SOURCES += src/write/gzip.h
src_liblakemount_a_SOURCES += src/write/part.c
src_liblakemount_a_SOURCES += src/write/part.h
