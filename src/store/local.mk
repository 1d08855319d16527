src_liblakemount_a_SOURCES += src/store/input.h
src_liblakemount_a_SOURCES += src/store/store.h
