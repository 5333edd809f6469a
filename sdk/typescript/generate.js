// Writes src/schema.ts from an OpenAPI file: the path or URL in REGIONSEEK_OPENAPI, or else openapi.json here.

import { writeFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";

import openapiTS, { astToString } from "openapi-typescript";
import ts from "typescript";

const source = process.env.REGIONSEEK_OPENAPI || "openapi.json";
const bytes = ts.factory.createTypeReferenceNode("Blob | Uint8Array");
const types = await openapiTS(/^https?:/.test(source) ? new URL(source) : pathToFileURL(source), {
  transform: (schema) => (schema.format === "binary" ? bytes : undefined), // which would otherwise be typed as text
});
await writeFile("src/schema.ts", astToString(types));
