src_liblakemount_a_SOURCES += src/tree/tree.h
