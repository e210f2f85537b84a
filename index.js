import { load } from "./bin/load.mjs";

export default (await load("plugin.js")).default;
