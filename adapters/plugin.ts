import { server } from "./opencode-v1/plugin.js";
import { setup } from "./opencode-v2/plugin.js";

export default { id: "ctxfold", server, setup };
