// An MCP server whose one tool, `logs`, returns a long log in two blocks.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { serviceLog } from "./workload.js";

const server = new McpServer({ name: "service", version: "1.0.0" });
server.registerTool("logs", { description: "The service's logs" }, () => ({
  content: ["orders", "billing"].map((name) => ({ type: "text", text: serviceLog(200, name) })),
}));
await server.connect(new StdioServerTransport());
