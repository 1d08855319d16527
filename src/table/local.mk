src_liblakemount_a_SOURCES += src/table/logged.h
src_liblakemount_a_SOURCES += src/table/partition.c
src_liblakemount_a_SOURCES += src/table/partition.h
src_liblakemount_a_SOURCES += src/table/snapshot.c
src_liblakemount_a_SOURCES += src/table/snapshot.h
src_liblakemount_a_SOURCES += src/table/file_name.c
src_liblakemount_a_SOURCES += src/table/file_name.h
