src_liblakemount_a_SOURCES += src/stream/content.h
src_liblakemount_a_SOURCES += src/stream/view.h
src_liblakemount_a_SOURCES += src/stream/writer.h
