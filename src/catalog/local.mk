src_liblakemount_a_SOURCES += src/catalog/catalog.h
src_liblakemount_a_SOURCES += src/catalog/settings.h
