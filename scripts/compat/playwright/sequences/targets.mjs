// Sequences for the forms of `target`. Each clicks with some forms, and the page says which elements were hit.

const NOTE = `<script>
  addEventListener('click', (event) => {
    event.preventDefault();
    const body = event.composedPath().find((each) => each.dataset?.hit)?.dataset.hit;
    fetch('/api/hit', { method: 'POST', body }).then((answer) => answer.text());
  });
</script>`;

const pages = {
  '/': `${NOTE}<h1 data-hit=title>Shop</h1><h2 data-hit=subtitle>Shop news</h2>
    <button data-hit=go>Go</button> <button data-hit=back id=back>Go  back</button>
    <button data-hit=bold aria-pressed=true>Bold</button> <button data-hit=italic aria-pressed=false>Italic</button>
    <input type=submit value="Send it" data-hit=send> <button hidden data-hit=unseen class=act>Act</button>
    <button data-hit=seen class=act>Act</button> <span data-hit=quote>Don't "stop"</span>
    <label>City <input data-hit=city></label> <input aria-label="Post code" data-hit=code>
    <input placeholder="Search the shop" data-hit=search> <a href=/help title="Get help" data-hit=help>?</a>
    <img alt="Our logo" width=40 height=40 data-hit=logo> <b data-testid=cart data-qa=basket data-hit=cart>Cart</b>
    <ul>
      <li>Milk <button data-hit=milk>Add</button></li>
      <li>Tea <em>new</em> <button data-hit=tea>Add</button></li>
      <li>Rice <button data-hit=rice>Add</button></li>
    </ul>
    <table>
      <tr><td>Ada</td><td><button data-hit=ada>Edit</button></td></tr>
      <tr><td data-hit=cell>Bo</td><td><button data-hit=bo>Edit</button></td></tr>
    </table>
    <div id=host><template shadowrootmode=open><i class=deep data-hit=deep>Deep</i></template></div>
    <iframe id=near title=Near src=/frame height=60></iframe><iframe id=far src={other}/outer height=90></iframe>`,
  '/frame': `${NOTE}<button data-hit=framed>Pay</button>`,
  '/outer': `${NOTE}<button data-hit=outer>Pay</button><iframe src=/frame height=40></iframe>`,
};

/** `forms` has what each target must hit. */
function clicks(name, forms, more = {}) {
  return {
    name,
    pages,
    expect: Object.values(forms),
    async run({ open, call, site }) {
      await open();
      for (const target of Object.keys(forms)) await call('browser_click', { target });
      return site.requests.filter(({ path }) => path === '/api/hit').map(({ body }) => body);
    },
    ...more,
  };
}

/** Targets that Playwright MCP refuses. */
function refusals(name, targets, more = {}) {
  return {
    name,
    pages,
    expect: targets.map(() => true),
    async run({ open, call }) {
      await open();
      const refused = [];
      for (const target of targets) refused.push((await call('browser_click', { target }, { mayFail: true })).isError);
      return refused;
    },
    ...more,
  };
}

export const sequences = [
  clicks('javascript-roles', {
    "getByRole('button', { name: 'Go', exact: true })": 'go',
    "getByRole('button', { name: 'go back' })": 'back',
    "getByRole('button', { name: /^ital/i })": 'italic',
    "getByRole('button', { pressed: true })": 'bold',
    "getByRole('heading', { name: 'Shop', level: 2 })": 'subtitle',
    "getByRole('cell', { name: 'Bo' })": 'cell',
    "getByRole('row', { name: 'Ada Edit' }).getByRole('button')": 'ada',
  }),
  clicks('javascript-texts', {
    "getByText('send')": 'send',
    "getByText('Shop', { exact: true })": 'title',
    "getByText('Don\\'t \"stop\"')": 'quote',
    "getByLabel('City')": 'city',
    "getByLabel('post code')": 'code',
    "getByPlaceholder('Search')": 'search',
    "getByAltText('logo')": 'logo',
    "getByTitle('Get help')": 'help',
    "getByTestId('cart')": 'cart',
  }),
  clicks('javascript-filters', {
    "locator('li button').first()": 'milk',
    "locator('li button').nth(1)": 'tea',
    "locator('li button').last()": 'rice',
    "getByRole('listitem').filter({ hasText: 'Milk' }).getByRole('button')": 'milk',
    "getByRole('listitem').filter({ has: locator('em') }).getByRole('button')": 'tea',
    "getByRole('listitem').filter({ hasNotText: /Milk|Tea/ }).getByText('Add')": 'rice',
    "locator('.act').filter({ visible: true })": 'seen',
    "getByRole('button').and(locator('#back'))": 'back',
    "getByText('Nowhere').or(getByText('Bold'))": 'bold',
  }),
  clicks('python', {
    'get_by_role("button", name="Go", exact=True)': 'go',
    'get_by_text(re.compile(r"^ital", re.IGNORECASE))': 'italic',
    'get_by_role("listitem").filter(has_text="Tea").get_by_role("button")': 'tea',
    'locator("li button").last': 'rice',
    'get_by_test_id("cart")': 'cart',
    'locator("#near").content_frame.get_by_text("Pay")': 'framed',
  }),
  clicks('java', {
    'getByRole(AriaRole.BUTTON, new Page.GetByRoleOptions().setName("Go").setExact(true))': 'go',
    'getByText(Pattern.compile("^ital", Pattern.CASE_INSENSITIVE))': 'italic',
    'locator("li").filter(new Locator.FilterOptions().setHasText("Tea")).getByRole(AriaRole.BUTTON)': 'tea',
  }),
  clicks('csharp', {
    'GetByRole(AriaRole.Button, new() { Name = "Go", Exact = true })': 'go',
    'GetByText(new Regex("^ital", RegexOptions.IgnoreCase))': 'italic',
    'Locator("li").Filter(new() { HasText = "Tea" }).GetByRole(AriaRole.Button)': 'tea',
    'Locator("li button").First': 'milk',
  }),
  clicks('css', {
    '#back': 'back',
    'css=ul > li:nth-child(2) button': 'tea',
    '#host .deep': 'deep',
    'li:has-text("rice") button': 'rice',
    'li:has(em:text("new")) > button': 'tea',
    'button:text-is("Go")': 'go',
    'button:text-matches("^ita", "i")': 'italic',
    '.act:visible': 'seen',
    ':nth-match(li button, 1)': 'milk',
  }),
  clicks('engines', {
    'text=italic': 'italic',
    'text=Send it': 'send',
    'text="Go"': 'go',
    'text=/go\\s+back/i': 'back',
    '"Bold"': 'bold',
    '//li[3]/button': 'rice',
    'xpath=//tr[2]//button': 'bo',
    'role=button[name="Go"]': 'go',
    'role=button[pressed]': 'bold',
    'id=back': 'back',
    'data-testid=cart': 'cart',
  }),
  clicks('chains', {
    'ul >> text=Add >> nth=1': 'tea',
    'li >> nth=-1 >> button': 'rice',
    'text=Ada >> .. >> role=button': 'ada',
    '.act >> visible=true': 'seen',
    'internal:role=button[name="back"i]': 'back',
    '#near >> internal:control=enter-frame >> text=Pay': 'framed',
  }),
  clicks('frames', {
    "getByTitle('Near').contentFrame().getByRole('button')": 'framed',
    "locator('#far').contentFrame().getByRole('button', { name: 'Pay' })": 'outer',
    "frameLocator('#far').frameLocator('iframe').getByText('Pay')": 'framed',
  }),
  clicks('test-id-attribute', { "getByTestId('basket')": 'cart' }, { flags: ['--test-id-attribute', 'data-qa'] }),
  {
    name: 'refs',
    pages,
    async run({ open, call, ref }) {
      await open();
      await call('browser_click', { target: await ref('"Bold"'), element: 'the Bold button' });
      await call('browser_click', { target: `aria-ref=${await ref('"Italic"')}` });
      await call('browser_click', { target: `aria-ref=${await ref('- table')} >> text=Edit >> nth=1` });
      await call('browser_click', { target: await ref('"Pay"') });
      const old = await ref('"Bold"');
      await open();
      await call('browser_click', { target: old }, { mayFail: true });
    },
  },
  refusals('none-or-several', [
    "getByRole('button', { name: 'Add' })",
    'li >> button',
    '#nothing',
    'text="go"',
    'a[',
    '//[',
  ]),
  refusals('more-forms', ['button "Bold"', "page.getByText('Italic')", '.act'], {
    differs: { id: 'targets', in: ['errors', 'writes', 'result'] },
  }),
  clicks(
    'by-layout',
    { '#back:right-of(:text-is("Go"))': 'back' },
    {
      differs: { id: 'no-layout-selectors', in: ['errors', 'writes', 'result'] },
    },
  ),
];
