/* What names in a plain directory mean. */
#include "table/directory.h"

static void stems(void)
{
    static const char *const cases[][2] = {
        {"g/orders_2024-01.csv.gz", "orders"},
        {"2024-01_orders.csv", "orders"},
        {"orders2.csv", "orders"},
        {"2024orders.csv", "orders"},
        {"2024-01-31T10Z_order items 3.json", "order items"},
        {"public.users.csv.gz", "public.users"},
        {"orders", "orders"},
        {"订单_01.csv", "订单"},
        {"part-00000-a1.c000.snappy.parquet", ""},
        {"part-r-00001", ""},
        {"000000_0", ""},
        {"afa85f64-5717-4562-b3fc-2c963f66afa6.json", ""},
        {"log-d41d8cd98f00b204e9800998.gz", "log"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *stem = directory_stem(cases[i][0]);
        g_assert_cmpstr(stem, ==, cases[i][1]);
    }
}

static void words_and_partitions(void)
{
    static const char *const partitions[] = {"2020", "03",        "2024-01-31T10", "k=v",
                                             "k=",   "2024年1月", "2024Q1"};
    static const char *const words[] = {"v2", "3rd", "=x", "2024_sales", "2024订单", ".."};
    for (size_t i = 0; i < G_N_ELEMENTS(partitions); i++)
        g_assert_true(directory_is_partition_like(partitions[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        g_assert_false(directory_is_partition_like(words[i]));
}

static void partition_paths(void)
{
    static const char *const cases[][3] = {
        {NULL, "t/a/k=1/b/", "partition_0=a/k=1/partition_2=b"},
        {NULL, "t//./a%20b/", "partition_0=a%2520b"},
        {NULL, "t/k=10:00/k=%4/", "k=10%3A00/k_2=%254"},
        {NULL, "t/k=%ff%00/", "k=%25FF%2500"},
        {"%Y/%m/%d", "t/eu/2024/02/29/x/",
         "partition_0=eu/partition_time=2024-02-29 00%3A00%3A00+00%3A00/partition_4=x"},
        {"%Y/%m/%d", "t/2023/02/29/", "partition_0=2023/partition_1=02/partition_2=29"},
        {"%Y%m%d%H%z", "t/2024013108+0800/", "partition_time=2024-01-31 00%3A00%3A00+00%3A00"},
    };
    Partition root = {.path = "", .directory = "t/"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Partition *partition =
            directory_partition(&(DirectoryRules){.partition_time = cases[i][0]}, &root, cases[i][1]);
        g_assert_cmpstr(partition->path, ==, cases[i][2]);
        partition_free(partition);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/directory/stems", stems);
    g_test_add_func("/directory/words-and-partitions", words_and_partitions);
    g_test_add_func("/directory/partition-paths", partition_paths);
    return g_test_run();
}
