src_liblakemount_a_SOURCES += src/codec/block.h
src_liblakemount_a_SOURCES += src/codec/source.h
