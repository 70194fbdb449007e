import { common, staff } from "../../src/recado/lang/en/console.json";
import { speakers } from "../shared/words.js";

export const speaker = speakers({ common, staff });
