/* Every place that gives credentials. credentials.c has their order. */
#pragma once

#include "store/credentials/keys.h"

KeyPlace aws_ask_variables, aws_ask_web_identity, aws_ask_profile, aws_ask_container, aws_ask_instance;
KeyPlace alibaba_ask_variables, alibaba_ask_ossutil, alibaba_ask_oidc, alibaba_ask_instance;
KeyPlace huawei_ask_variables, huawei_ask_obsutil, huawei_ask_agency;
KeyPlace google_ask_file, google_ask_gcloud, google_ask_metadata;
KeyPlace azure_ask_account, azure_ask_application, azure_ask_az, azure_ask_managed_identity;

/* Whether a container's authorization token may be sent there: over TLS, or to this host or its agent. */
bool aws_container_url_is_safe(const char *url);
