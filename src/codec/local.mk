src_liblakemount_a_SOURCES += src/codec/block.h
src_liblakemount_a_SOURCES += src/codec/source.h
src_liblakemount_a_SOURCES += src/codec/block.c
src_liblakemount_a_SOURCES += src/codec/lzo.c
src_liblakemount_a_SOURCES += src/codec/lzo.h
