// An MCP server whose one tool, `logs`, returns a long log in two blocks.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { MCP_LOGS } from "./workload.js";

const server = new McpServer({ name: "service", version: "1.0.0" });
server.registerTool("logs", { description: "The service's logs" }, () => ({
  content: MCP_LOGS.map((text) => ({ type: "text", text })),
}));
await server.connect(new StdioServerTransport());
