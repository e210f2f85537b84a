import { server } from "./opencode-v1/plugin.js";

export default { id: "ctxfold", server };
