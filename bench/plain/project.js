import { reportProject } from "../common/project.js";

reportProject([], "console.log(String(total()));");
