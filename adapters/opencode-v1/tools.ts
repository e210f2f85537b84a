import type { Hooks } from "@opencode-ai/plugin";
import { array, boolean, enum as oneOf, number, object, string, type ZodType } from "zod";
import type { Client } from "../client.js";
import type { JsonSchema } from "../protocol.js";

type Tools = NonNullable<Hooks["tool"]>;

/** The host makes every argument required unless it is given as a zod shape. */
function toShape({ properties = {}, required = [] }: JsonSchema): Record<string, ZodType> {
  const entries = Object.entries(properties).map(([name, schema]): [string, ZodType] => {
    const type = required.includes(name) ? toZod(schema) : toZod(schema).optional();
    return [name, schema.description ? type.describe(schema.description) : type];
  });
  return Object.fromEntries(entries);
}

function toZod(schema: JsonSchema): ZodType {
  if (schema.enum) return oneOf(schema.enum);
  if (schema.items) return array(toZod(schema.items));
  if (schema.type === "object") return object(toShape(schema));
  if (schema.type === "boolean") return boolean();
  return schema.type === "number" ? number() : string();
}

export function toolsOf(client: Client): Tools {
  const tools: Tools = {};
  for (const { name, description, parameters } of client.description.tools) {
    tools[name] = {
      description,
      args: toShape(parameters) as unknown as Tools[string]["args"],
      execute: (args, { sessionID }) => client.conversation(sessionID).callTool(name, args),
    };
  }
  return tools;
}
