/* A test shares the C files of its own folder only. */
#include "unit/formats/workbench.c" // NOLINT(bugprone-suspicious-include)
