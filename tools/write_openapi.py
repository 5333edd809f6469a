"""Print the OpenAPI file that a server gives at /openapi.json."""

import json

from regionseek_services.gateway.http import openapi

print(json.dumps(openapi.document(), indent=2))
