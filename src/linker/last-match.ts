/**
 * `RegExp.$1` and its kin show the thread's last match. A thread loads code when a goroutine first needs it, as for
 * the `f` of `f(RegExp.$1)`, and Node matches patterns meanwhile. So the program's match is made again afterwards.
 */

let isLastMatchRead = false;

export function noteLastMatchIsRead(): void {
  isLastMatchRead = true;
}

export function keepingLastMatch<T>(load: () => T): T {
  if (!isLastMatchRead) return load();
  const { leftContext, lastMatch, rightContext, lastParen, input } = RegExp;
  const text = leftContext + lastMatch + rightContext;
  const groups = [..."123456789"].map((digit): string => Reflect.get(RegExp, `$${digit}`));
  try {
    return load();
  } finally {
    const captures = [...groups, lastParen].map((group) => `(?=[^]{${text.indexOf(group)}}([^]{${group.length}}))`);
    const pattern = new RegExp(`(?<=^${captures.join("")}[^]{${leftContext.length}})[^]{${lastMatch.length}}`, "y");
    pattern.lastIndex = leftContext.length;
    if (pattern.test(text)) RegExp.input = input;
  }
}
