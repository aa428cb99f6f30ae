import { reportProject } from "../common/project.js";

reportProject(["--import", "gosched/register"], 'import { go } from "gosched"; console.log(String(await go(total)));');
