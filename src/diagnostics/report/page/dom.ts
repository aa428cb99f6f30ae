export function byId(id: string): HTMLElement {
  return document.getElementById(id) as HTMLElement;
}

/** Strings become text nodes, never markup. */
export function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

export function swatch(color: string): HTMLElement {
  const node = element("span", "swatch");
  node.style.background = color;
  return node;
}

export function row(
  className: string,
  onClick: (row: HTMLElement) => void,
  ...children: (Node | string)[]
): HTMLElement {
  const node = element("button", `row ${className}`, ...children);
  node.addEventListener("click", () => onClick(node));
  return node;
}

export function choose(node: HTMLElement): void {
  document.querySelector(".chosen")?.classList.remove("chosen");
  node.classList.add("chosen");
}

/** Shows `items` a page at a time, since there can be a million. */
export function showPaged<Item>(parent: HTMLElement, items: Item[], size: number, render: (item: Item) => Node): void {
  function showFrom(first: number): void {
    parent.append(...items.slice(first, first + size).map(render));
    const left = items.length - first - size;
    if (left <= 0) return;
    const showMore = (button: HTMLElement): void => {
      button.remove();
      showFrom(first + size);
    };
    parent.append(row("more", showMore, `Show more (${left.toLocaleString("en-US")} left)`));
  }
  parent.replaceChildren();
  showFrom(0);
}
