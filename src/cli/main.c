/* The program. */
#include "cli/commands.h"

int main(int count, char **arguments)
{
    return command_main(arguments + (count > 0));
}
