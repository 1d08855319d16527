src_liblakemount_a_SOURCES += src/write/export.c
src_liblakemount_a_SOURCES += src/write/export.h
src_liblakemount_a_SOURCES += src/write/export_place.c
src_liblakemount_a_SOURCES += src/write/export_place.h
src_liblakemount_a_SOURCES += src/write/gzip.c
src_liblakemount_a_SOURCES += src/write/gzip.h
src_liblakemount_a_SOURCES += src/write/part.c
src_liblakemount_a_SOURCES += src/write/part.h
src_liblakemount_a_SOURCES += src/write/database/database.c
src_liblakemount_a_SOURCES += src/write/database/database.h
src_liblakemount_a_SOURCES += src/write/database/driver.h
src_liblakemount_a_SOURCES += src/write/database/rows.c
src_liblakemount_a_SOURCES += src/write/database/server.c
src_liblakemount_a_SOURCES += src/write/ingest/courier.c
src_liblakemount_a_SOURCES += src/write/ingest/courier.h
src_liblakemount_a_SOURCES += src/write/ingest/ingest.c
src_liblakemount_a_SOURCES += src/write/ingest/ingest.h
src_liblakemount_a_SOURCES += src/write/ingest/journal.c
src_liblakemount_a_SOURCES += src/write/ingest/journal.h
src_liblakemount_a_SOURCES += src/write/ingest/records.c
src_liblakemount_a_SOURCES += src/write/ingest/records.h
src_liblakemount_a_SOURCES += src/write/ingest/records_csv.c
src_liblakemount_a_SOURCES += src/write/ingest/records_json.c
src_liblakemount_a_SOURCES += src/write/ingest/resume.c
src_liblakemount_a_SOURCES += src/write/ingest/resume.h
src_liblakemount_a_SOURCES += src/write/merge/job.c
src_liblakemount_a_SOURCES += src/write/merge/job.h
src_liblakemount_a_SOURCES += src/write/merge/ledger.c
src_liblakemount_a_SOURCES += src/write/merge/ledger.h
src_liblakemount_a_SOURCES += src/write/merge/merge.c
src_liblakemount_a_SOURCES += src/write/merge/merge.h
src_liblakemount_a_SOURCES += src/write/merge/plan.c
src_liblakemount_a_SOURCES += src/write/merge/plan.h
src_liblakemount_a_SOURCES += src/write/merge/target.c
src_liblakemount_a_SOURCES += src/write/merge/target.h
if HAVE_MYSQL
src_liblakemount_a_SOURCES += src/write/database/mysql.c
endif
if HAVE_POSTGRESQL
src_liblakemount_a_SOURCES += src/write/database/postgresql.c
endif
if HAVE_ODBC
src_liblakemount_a_SOURCES += src/write/database/odbc.c
src_liblakemount_a_SOURCES += src/write/database/odbc.h
src_liblakemount_a_SOURCES += src/write/database/odbc_values.c
endif
dist_man_MANS += man/lakemount-job.5
