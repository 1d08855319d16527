AM_CPPFLAGS = -I$(srcdir)/src -D_GNU_SOURCE $(DEPS_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra $(WERROR)
AM_CXXFLAGS = -std=c++17 -fno-exceptions -Wall -Wextra $(WERROR)
LDADD = src/liblakemount.a $(DEPS_LIBS) -lstdc++ -lm

# Everything but main() is one library, which the tests link too. Each folder lists its files in local.mk.
noinst_LIBRARIES = src/liblakemount.a
src_liblakemount_a_SOURCES =
bin_PROGRAMS =
check_PROGRAMS =
unit_tests =
dist_man_MANS =
EXTRA_DIST = LICENSE

include src/base/local.mk
include src/model/local.mk
include src/store/local.mk
include src/codec/local.mk
include src/format/local.mk
include src/table/local.mk
include src/catalog/local.mk
include src/stream/local.mk
include src/sql/local.mk
include src/tree/local.mk
include src/fuse/local.mk
include src/write/local.mk
include src/cli/local.mk
include tests/local.mk
