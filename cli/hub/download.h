/* Asks the hub what a repository holds, and fetches the files that make the model. */
#ifndef CLI_HUB_DOWNLOAD_H
#define CLI_HUB_DOWNLOAD_H

#include "hub/cache.h"
#include "hub/hub.h"

bool download_model(const repository *repo, const hub_request *request, char out_folder[PATH_MAX],
                    tenure_error *error);

#endif
