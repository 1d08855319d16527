check_PROGRAMS += $(unit_tests) tests/tools/read-object
TESTS = $(unit_tests)
tests_tools_read_object_SOURCES = tests/tools/read_object.c

EXTRA_DIST += tests/fuzz/run
EXTRA_DIST += tests/fuzz/harness.c
EXTRA_DIST += tests/fuzz/harness.h
unit_tests += tests/unit/json_test
check_PROGRAMS += tests/tools/store-shell
tests_tools_store_shell_SOURCES = tests/tools/store_shell.c
EXTRA_DIST += tests/fuzz/avro_fuzz.c
EXTRA_DIST += tests/fuzz/avro_seeds.py
EXTRA_DIST += tests/fuzz/orc_fuzz.c
EXTRA_DIST += tests/fuzz/orc_seeds.py
unit_tests += tests/unit/number_test
unit_tests += tests/unit/calendar_test
unit_tests += tests/unit/block_test
unit_tests += tests/unit/binary_test
