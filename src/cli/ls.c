/* lakemount ls: the names in a directory of the tree. */
#include "base/arrays.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/lake.h"

#include <stdio.h>
#include <unistd.h>

/* A pipe gets the name exactly, so that it can be handed to `lakemount cat`, unless that would take two
 * lines. */
static void print_name(const char *name, bool terminal)
{
    g_autofree char *safe = terminal || strchr(name, '\n') ? text_printable(name, -1) : NULL;
    puts(safe ? safe : name);
}

/* Like ls, it takes a file as the list of itself. */
static GArray *list(Tree *tree, const char *path, GError **error)
{
    g_auto(TreeEntry) entry = {0};
    if (!tree_lookup(tree, path, &entry, NULL, error))
        return NULL;
    if (entry.directory)
        return tree_list(tree, path, NULL, error);
    GArray *entries = array_of(TreeEntry, tree_entry_clear);
    g_array_append_val(entries, entry);
    entry = (TreeEntry){0};
    return entries;
}

bool command_ls(const Options *options, GError **error)
{
    g_auto(Lake) lake = {0};
    if (!lake_open(&lake, options, NULL, error))
        return false;
    g_autofree char *path = lake_path(options_operand(options, 1));
    Progress *progress = lake_show_progress(&lake, options, "listing");
    g_autoptr(GArray) entries = list(lake.tree, path, error);
    progress_end(progress);
    if (!entries)
        return false;
    bool terminal = isatty(STDOUT_FILENO);
    for (unsigned i = 0; i < entries->len; i++)
        print_name(g_array_index(entries, TreeEntry, i).name, terminal);
    return true;
}
