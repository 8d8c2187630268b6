// Puts the hooks in place.
#pragma once

// Records the objects that were loaded since the last time, and hooks their functions.
void hook_new_objects(void);
