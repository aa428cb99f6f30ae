/** `gosched/plugin`: the compiler as a plugin for Vite, Vitest, Rollup, Rolldown, esbuild and webpack. */
import { createUnplugin, type UnpluginInstance, type UnpluginOptions } from "unplugin";
import { esbuildAdapter } from "./bundlers/esbuild.ts";
import { type Host, standInFor } from "./bundlers/host.ts";
import { rollupHooks, rollupHost, viteHooks } from "./bundlers/rollup.ts";
import { transform } from "./bundlers/transform.ts";
import { webpackAdapter } from "./bundlers/webpack.ts";

const SCRIPT = /\.([cm]?[jt]s|[jt]sx)(\?gosched-.*)?$/;

function pluginFor(host: Host | undefined, native: object): UnpluginOptions {
  return {
    name: "gosched",
    // It takes TypeScript as it is written, so that stack traces in goroutines point there.
    enforce: "pre",
    transform: {
      filter: { id: SCRIPT },
      handler(text, id) {
        return standInFor(id) ?? (host && (transform(host, this as never, text, id) as Promise<undefined>));
      },
    },
    ...native,
  };
}

const forSideFile = createUnplugin(() => pluginFor(undefined, { esbuild: { loader: "js" } })).esbuild;

export const gosched: Pick<
  UnpluginInstance<undefined, false>,
  "esbuild" | "rolldown" | "rollup" | "vite" | "webpack"
> = createUnplugin<undefined, false>((_options, { framework }) => {
  if (framework === "esbuild") {
    const { host, setup } = esbuildAdapter(forSideFile);
    return pluginFor(host, { esbuild: { loader: "js", setup } });
  }
  if (framework === "webpack") {
    const { host, apply } = webpackAdapter();
    return pluginFor(host, { webpack: apply });
  }
  const host = rollupHost();
  return pluginFor(host, { rollup: rollupHooks, rolldown: rollupHooks, vite: viteHooks(host) });
});
