// The page in a real Chromium and a real Firefox, found on the PATH.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, test, type TestContext } from "node:test";

import { type Browser, type BrowserContextOptions, chromium, firefox, type Locator, type Page } from "playwright-core";

import { type Ending, eventually, scratchFolder } from "./support.ts";

function find(...names: string[]): string {
  const candidates = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  return candidates.find((path) => existsSync(path)) ?? assert.fail(`${names[0]} is not on the PATH; use tests/run`);
}

export function launchChromium(): Promise<Browser> {
  const args = ["--disable-gpu", "--disable-quic", "--disable-sync"];
  return chromium.launch({ executablePath: find("chromium", "chromium-browser"), args });
}

/** Over WebDriver BiDi, which cannot change the colour scheme of one that runs. */
function launchFirefox(isDark: boolean): Promise<Browser> {
  return firefox.launch({
    channel: "moz-firefox",
    executablePath: find("firefox-esr", "firefox"),
    env: { PATH: process.env.PATH ?? "", HOME: scratchFolder() },
    firefoxUserPrefs: { "layout.css.prefers-color-scheme.content-override": isDark ? 0 : 1 },
  });
}

/** The test fails if the page throws, breaks its content security policy or asks another host for anything. */
export async function openPage(t: Ending, browser: Browser, address: string, options: BrowserContextOptions = {}): Promise<Page> {
  const page = await browser.newPage({ locale: "en-US", ...options });
  page.setDefaultTimeout(60_000);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security.Policy|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(new URL(address).origin) || faults.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  return page;
}

type Open = (address: string, options?: BrowserContextOptions) => Promise<Page>;

const running = new Map<string, Promise<Browser>>();
let isClosingPlanned = false;

/** Declares a test for each browser. */
export function inBrowsers(name: string, body: (t: TestContext, open: Open) => Promise<void>): void {
  if (!isClosingPlanned) after(() => Promise.all([...running.values()].map(async (browser) => (await browser).close())));
  isClosingPlanned = true;
  for (const kind of ["Chromium", "Firefox"]) {
    const open = async (t: TestContext, address: string, options?: BrowserContextOptions): Promise<Page> => {
      const isDark = kind === "Firefox" && options?.colorScheme === "dark";
      const browser = running.get(kind + isDark) ?? (kind === "Firefox" ? launchFirefox(isDark) : launchChromium());
      running.set(kind + isDark, browser);
      return openPage(t, await browser, address, options);
    };
    test(`${kind}: ${name}`, (t) => body(t, (address, options) => open(t, address, options)));
  }
}

type Area = Page | Locator;

export const buttonOf = (area: Area, name: string): Locator => area.getByRole("button", { name, exact: true }).first();
export const sees = (area: Area, text: string | RegExp): Promise<void> => area.getByText(text).filter({ visible: true }).first().waitFor();
export const goTo = (page: Page, name: string): Promise<void> => page.getByRole("navigation").getByRole("link", { name }).click();
export const rows = (page: Page): Locator => page.locator("main .row");
export const pane = (page: Page): Locator => page.getByRole("complementary");
export const field = (page: Page, label: string): Locator => page.getByLabel(label, { exact: true });
export const back = (page: Page): Promise<void> => page.evaluate(() => history.back());
export const hasRows = (page: Page, count: number): Promise<void> =>
  eventually(`there are ${count} rows`, async () => (await rows(page).count()) === count);
export const hasFocus = (what: Locator): Promise<void> => what.and(what.page().locator(":focus")).waitFor();

/** Firefox takes two quick clicks in one place for a double click, unless the pointer has moved. */
export async function press(area: Area, name: string): Promise<void> {
  await buttonOf(area, name).page().mouse.move(0, 0);
  await buttonOf(area, name).click();
}

/** Drops files, by their names, on the page. */
export function drop(page: Page, files: Record<string, string>): Promise<boolean> {
  return page.evaluate((files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
    return dispatchEvent(new DragEvent("drop", { dataTransfer }));
  }, files);
}

/** Leaves the page unaware of what others write, as it is for up to a second. */
export async function blindfold(page: Page): Promise<void> {
  await page.evaluate(() => void Object.defineProperty(document, "hidden", { value: true }));
  // A check that is under way ends first.
  await page.waitForTimeout(300);
}
