/* The table of options. */
#include "cli/options.h"

#include "base/limits.h"

#define FIELD(name) offsetof(Options, name)

const OptionHeading option_headings[] = {
    {GROUP_MOUNT, "Mounting"},          {GROUP_SCAN, "Scanning"},
    {GROUP_EXPORT, "Exporting"},        {GROUP_MERGE, "Merging"},
    {GROUP_INGEST, "Ingesting"},        {GROUP_STORE, "Reaching the bucket"},
    {GROUP_SETTINGS, "Table settings"}, {GROUP_TREE, "The tree"},
    {GROUP_GENERAL, "General"},         {0},
};

const Option option_table[] = {
    {"foreground", NULL, OPTION_FLAG, GROUP_MOUNT, FIELD(foreground),
     .help = "stay in front, and log to standard error", .letter = 'f'},
    {"allow-other", NULL, OPTION_FLAG, GROUP_MOUNT, FIELD(allow_other),
     .help = "let every user read the mount"},
    {"allow-user", "NAME", OPTION_LIST, GROUP_MOUNT, FIELD(allowed_users),
     .help = "let this account read it too; may be repeated"},
    {"every", "INTERVAL", OPTION_SECONDS, GROUP_MOUNT, FIELD(every),
     .help = "scan in the background this often, such as 15m", .minimum = 1},
    {"stream-limit", "SIZE", OPTION_SIZE, GROUP_MOUNT, FIELD(stream_limit),
     .help = "refuse larger streams (default: the cache size)", .minimum = 1},

    {"json", NULL, OPTION_FLAG, GROUP_SCAN, FIELD(json), .help = "print the result as JSON"},

    {"format", "csv|parquet", OPTION_WORD, GROUP_EXPORT, FIELD(format), .help = "of the parts",
     .initial = "csv"},
    {"part-size", "SIZE", OPTION_SIZE, GROUP_EXPORT, FIELD(part_size),
     .help = "start a new part past this, before gzip", .initial = "256M", .minimum = 1},

    {"dry-run", NULL, OPTION_FLAG, GROUP_MERGE, FIELD(dry_run),
     .help = "test every connection, and print the plan"},
    {"prune", NULL, OPTION_FLAG, GROUP_MERGE, FIELD(prune),
     .help = "delete the objects of shards that are gone"},

    {"interval", "MINUTES", OPTION_MINUTES, GROUP_INGEST, FIELD(interval),
     .help = "the time that one directory spans", .initial = "15", .minimum = 1},
    {"time-zone", "ZONE", OPTION_TEXT, GROUP_INGEST, FIELD(time_zone), .help = "of the directories' names",
     .initial = "UTC"},
    {"time-format", "FORMAT", OPTION_TEXT, GROUP_INGEST, FIELD(time_format), .help = "of those names",
     .initial = "%Y%m%d%H%M"},
    {"flush-time", "SECONDS", OPTION_SECONDS, GROUP_INGEST, FIELD(flush_time),
     .help = "close an object when it is this old", .initial = "60", .minimum = 1},
    {"object-size", "SIZE", OPTION_SIZE, GROUP_INGEST, FIELD(object_size), .help = "or after this much input",
     .initial = "32M", .minimum = KIB},
    {"spool-dir", "DIR", OPTION_FOLDER, GROUP_INGEST, FIELD(spool_directory),
     .help = "where records wait (default: in --state-dir)"},
    {"spool-size", "SIZE", OPTION_SIZE, GROUP_INGEST, FIELD(spool_size),
     .help = "stop reading while this much waits", .initial = "1G", .minimum = 16 * KIB},

    {"endpoint", "URL", OPTION_TEXT, GROUP_STORE, FIELD(endpoint),
     .help = "the server, if it isn't the provider's own", .shapes_tree = true},
    {"region", "NAME", OPTION_TEXT, GROUP_STORE, FIELD(region), .help = "the bucket's region",
     .shapes_tree = true},
    {"profile", "NAME", OPTION_TEXT, GROUP_STORE, FIELD(profile),
     .help = "take credentials from this AWS profile", .shapes_tree = true},
    {"anonymous", NULL, OPTION_FLAG, GROUP_STORE, FIELD(anonymous),
     .help = "send no credentials, for a public bucket", .shapes_tree = true},
    {"requester-pays", NULL, OPTION_FLAG, GROUP_STORE, FIELD(requester_pays),
     .help = "agree to pay for requests to the bucket", .shapes_tree = true},
    {"addressing", "auto|path|virtual|domain", OPTION_WORD, GROUP_STORE, FIELD(addressing),
     .help = "how URLs name the bucket", .initial = "auto", .shapes_tree = true},
    {"ca-file", "FILE", OPTION_FILE, GROUP_STORE, FIELD(ca_file),
     .help = "trust the certificate authorities in FILE", .shapes_tree = true},

    {"config", "FILE", OPTION_FILE, GROUP_SETTINGS, FIELD(config), .help = "read table settings from FILE",
     .shapes_tree = true},
    {"set", "KEY=VALUE", OPTION_LIST, GROUP_SETTINGS, FIELD(assignments),
     .help = "one setting for all tables; may be repeated", .shapes_tree = true},

    {"schema", "NAME", OPTION_TEXT, GROUP_TREE, FIELD(schema),
     .help = "name the default schema (default: as SOURCE ends)", .shapes_tree = true},
    {"layout", "auto|tables|schemas", OPTION_CHOICE, GROUP_TREE, FIELD(layout),
     .help = "how directories become tables", .initial = "auto", .shapes_tree = true},
    {"ttl", "SECONDS", OPTION_SECONDS, GROUP_TREE, FIELD(ttl), .help = "how long a listing is trusted",
     .initial = "60"},
    {"scan-limit", "SIZE", OPTION_SIZE, GROUP_TREE, FIELD(scan_limit),
     .help = "sample the schema of a larger table", .initial = "256M", .shapes_tree = true},
    {"cache-dir", "DIR", OPTION_FOLDER, GROUP_TREE, FIELD(cache_directory),
     .help = "for streams (default: ~/.cache/lakemount)", .shapes_tree = true},
    {"cache-size", "SIZE", OPTION_SIZE, GROUP_TREE, FIELD(cache_size),
     .help = "its cap (default: half the free disk, up to 50G)", .minimum = 1, .shapes_tree = true},

    {"state-dir", "DIR", OPTION_FOLDER, GROUP_GENERAL, FIELD(state_directory),
     .help = "the catalog (default: ~/.local/state/lakemount)", .shapes_tree = true},
    {"memory", "SIZE", OPTION_SIZE, GROUP_GENERAL, FIELD(memory), .help = "the cap on memory",
     .initial = "512M", .minimum = 16 * MIB},
    {"log-level", "error|warning|info|debug", OPTION_CHOICE, GROUP_GENERAL, FIELD(log_level),
     .help = "how much to log", .initial = "warning"},
    {"log-file", "FILE", OPTION_FILE, GROUP_GENERAL, FIELD(log_file), .help = "append the log to FILE"},
    {"quiet", NULL, OPTION_FLAG, GROUP_GENERAL, FIELD(quiet), .help = "show no progress", .letter = 'q'},
    {"help", NULL, OPTION_FLAG, GROUP_GENERAL, FIELD(help), .help = "show this help", .letter = 'h'},
    {"version", NULL, OPTION_FLAG, GROUP_GENERAL, FIELD(version), .help = "show the version", .letter = 'V'},
    {0},
};
