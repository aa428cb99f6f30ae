export const STYLES = `
:root { color-scheme: light dark; --page: #f3f5f8; --card: #fff; --text: #1c2430; --faint: #667085; --line: #e3e7ee; --chosen: #eef4ff; }
@media (prefers-color-scheme: dark) {
  :root { --page: #10141b; --card: #1a202b; --text: #e6eaf0; --faint: #98a2b3; --line: #2c3544; --chosen: #223049; }
}
* { box-sizing: border-box; }
body { margin: 0; padding: 16px 20px; background: var(--page); color: var(--text); font: 13px/1.45 system-ui, sans-serif; }
header { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 16px; margin-bottom: 12px; }
h1 { margin: 0; font-size: 19px; overflow-wrap: anywhere; }
h2 { margin: 0; font-size: 14px; white-space: nowrap; }
p { margin: 0; }
#summary, .note { color: var(--faint); }
.note { font-size: 12px; }
.warning { color: #d9480f; font-weight: 600; }
section { min-width: 0; overflow: hidden; background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
main { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(480px, 100%), 1fr)); gap: 14px; align-items: start; margin-top: 14px; }
.heading { display: flex; align-items: center; gap: 6px; min-height: 42px; padding: 6px 14px; border-bottom: 1px solid var(--line); }
.heading .note { flex: 1; margin-left: 8px; }
button, input { color: inherit; font: inherit; background: none; }
.heading button, input { padding: 2px 10px; border: 1px solid var(--line); border-radius: 6px; }
input { min-width: 0; margin-left: auto; }
button { cursor: pointer; }
button:hover, .chosen { background: var(--chosen); }
#timeline { max-height: 62vh; overflow-y: auto; }
canvas { position: sticky; top: 0; display: block; width: 100%; touch-action: pan-y; outline-offset: -2px; }
.row { display: block; width: 100%; padding: 8px 14px; border: 0; border-bottom: 1px solid var(--line); text-align: left; overflow-wrap: anywhere; }
.row > span { display: block; }
.row.wait { display: grid; grid-template-columns: 78px 1fr; gap: 0 14px; }
.wait .duration { grid-row: span 2; font-size: 14px; font-weight: 700; white-space: nowrap; text-align: right; font-variant-numeric: tabular-nums; }
.wait .detail { color: var(--faint); }
.row.member { padding-left: 34px; }
.row.more { color: var(--faint); text-align: center; }
.name { unicode-bidi: isolate; }
.row .title { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 8px; }
.title .total { margin-left: auto; font-variant-numeric: tabular-nums; }
.row .bar { display: flex; height: 9px; margin: 4px 0 3px; overflow: hidden; border-radius: 3px; }
.part { margin-right: 12px; white-space: nowrap; display: inline-block; }
.swatch { display: inline-block; width: 9px; height: 9px; margin-right: 5px; border-radius: 2px; }
#tooltip { position: fixed; max-width: 360px; padding: 6px 10px; border-radius: 6px; background: var(--text); color: var(--card); white-space: pre-line; overflow-wrap: anywhere; pointer-events: none; }
`;
