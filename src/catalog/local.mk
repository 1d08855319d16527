src_liblakemount_a_SOURCES += src/catalog/catalog.h
src_liblakemount_a_SOURCES += src/catalog/settings.h
src_liblakemount_a_SOURCES += src/catalog/ini.c
src_liblakemount_a_SOURCES += src/catalog/ini.h
src_liblakemount_a_SOURCES += src/catalog/setting_keys.c
src_liblakemount_a_SOURCES += src/catalog/settings.c
