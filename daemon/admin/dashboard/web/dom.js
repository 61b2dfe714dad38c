// Changes the page in place and only where it differs, so that selections and open menus outlive an update.

/**
 * @param {string} selector
 * @param {ParentNode} [root]
 */
export function find(selector, root = document) {
  const element = root.querySelector(selector);
  if (!(element instanceof HTMLElement)) throw new Error(`The page has no ${selector}`);
  return element;
}

/**
 * @param {string} name
 * @param {ParentNode} form
 */
export function findField(name, form) {
  return /** @type {HTMLInputElement} */ (find(`[name=${name}]`, form));
}

/** Between the parts of a path or of a function's name, where a browser would not break a line by itself. */
const JOINT = /(?<=[\w}]\/|[a-z]_|::)(?=[\w{]{3})|(?<=\w)(?=\.[A-Z])/;

/**
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent === text) return;
  const [first, ...others] = text.split(JOINT);
  element.textContent = first;
  for (const part of others) element.append(document.createElement("wbr"), part);
}

/**
 * @param {ParentNode} root
 * @param {Record<string, string>} texts By selector.
 */
export function setTexts(root, texts) {
  for (const [selector, text] of Object.entries(texts)) setText(find(selector, root), text);
}

/** @param {string} template Its selector. */
export function instantiate(template) {
  const {content} = /** @type {HTMLTemplateElement} */ (find(template));
  return document.importNode(find("*", content), true);
}

/**
 * Gives `parent` one copy of the template for each item.
 * @template Item
 * @param {HTMLElement} parent
 * @param {string} template
 * @param {Item[]} items
 * @param {(row: HTMLElement, item: Item) => void} fill
 * @param {(item: Item, index: number) => unknown} [keyOf] An item keeps its row, and so its focus, by this.
 */
export function setRows(parent, template, items, fill, keyOf = (_, index) => index) {
  const keys = items.map((item, index) => JSON.stringify(keyOf(item, index)));
  const wanted = new Set(keys);
  const rows = new Map();
  for (const row of [...parent.children]) {
    const key = row.getAttribute("data-key") || "";
    if (wanted.delete(key)) rows.set(key, row);
    else row.remove();
  }
  const focused = document.activeElement;
  items.forEach((item, index) => {
    const row = rows.get(keys[index]) || instantiate(template);
    rows.delete(keys[index]);
    setAttributes(row, {"data-key": keys[index]});
    if (parent.children[index] !== row) parent.insertBefore(row, parent.children[index] || null);
    fill(row, item);
  });
  // A row that is moved loses the keyboard's focus.
  const hasLostFocus = focused !== document.activeElement && focused instanceof HTMLElement;
  if (hasLostFocus) focused.focus({preventScroll: true});
}

/**
 * @param {Element} element
 * @param {Record<string, string | number | boolean>} attributes False removes one.
 */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false) element.removeAttribute(name);
    else if (element.getAttribute(name) !== String(value)) element.setAttribute(name, String(value));
  }
}

/**
 * Fills a description list, leaving out what is empty.
 * @param {HTMLElement} list
 * @param {Record<string, string>} facts By their labels.
 */
export function setFacts(list, facts) {
  const known = Object.entries(facts).filter(([, text]) => text);
  setRows(list, "#fact-template", known, (row, [dt, dd]) => setTexts(row, {dt, dd}));
}

/**
 * The value of a colour of theme.css under the current theme, in a form that a canvas takes.
 * @param {string} name
 */
export function colourOf(name) {
  const swatch = find("#swatch");
  swatch.style.color = `var(--${name})`;
  return getComputedStyle(swatch).color;
}
