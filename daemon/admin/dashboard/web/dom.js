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
 * @param {Node} node
 * @param {string} text
 */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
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
 */
export function setRows(parent, template, items, fill) {
  while (parent.children.length > items.length) parent.children[items.length].remove();
  while (parent.children.length < items.length) parent.append(instantiate(template));
  items.forEach((item, index) => fill(/** @type {HTMLElement} */ (parent.children[index]), item));
}

/**
 * The colour that the element has under the current theme, in a form that a canvas takes.
 * @param {Element} element
 */
export function colourOf(element) {
  return getComputedStyle(element).color;
}
