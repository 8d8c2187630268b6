// Follows the program into its children.
#pragma once

// Takes `recorder` out of LD_PRELOAD, and remembers it for the children.
void hide_from_environment(const char *recorder);
