// Times the page at an address in Chromium, and prints the rows of a table as JSON.
import { launchChromium } from "../e2e/browser.ts";

const RUNS = 5;
/** Each view's address, and what shows once it has its content. */
const VIEWS = {
  Memories: ["memories", "main .row"],
  "Their last page": ["memories?page=1900", "main .row"],
  "Those of a tag and a project": ["memories?tag=topic-3&project=project-3", "main .row"],
  "A search": ["memories?q=where+did+she+travel+last+summer", "main .row"],
  "An exact search": ["memories?q=summer&exact=1", "main .row"],
  "An open memory": ["memories/KEY", "aside .facts"],
  "Review, with its conflicts": ["review", "main .filters"],
  "Review, with its first doubts": ["review", "main article"],
  Documents: ["documents", "main .row"],
  Trash: ["trash", "main .row"],
  Projects: ["projects", ".table"],
  Tags: ["tags", ".table"],
};

const median = (times: number[]): number => Math.round(times.sort((a, b) => a - b)[times.length >> 1] ?? NaN);
/** A script that ends with the frame in which something shows. */
const until = (selector: string): string => `new Promise((done) => {
  const look = () => (document.querySelector("${selector}") ? done(performance.now()) : requestAnimationFrame(look));
  look();
})`;

const browser = await launchChromium();
const page = await browser.newPage();
await page.goto(process.argv[2] ?? "");
const key = (await page.locator("main .row").first().getAttribute("href"))?.split("/")[2] ?? "";
await page.getByRole("searchbox").fill("warm");
await page.getByRole("status").getByRole("heading").waitFor();

const rows: unknown[][] = [];
for (const [name, [place = "", selector = ""]] of Object.entries(VIEWS)) {
  const [switches, reloads]: [number[], number[]] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    await page.evaluate(`location.hash = "#/ingest"; ${until(".dropzone")}`);
    await page.waitForTimeout(700);
    const go = `const start = performance.now(); location.hash = "#/${place.replace("KEY", key)}"`;
    switches.push(await page.evaluate(`{ ${go}; ${until(selector)}.then((end) => end - start) }`));
    await page.waitForTimeout(700);
    await page.reload({ waitUntil: "commit" });
    reloads.push(await page.evaluate(until(selector)));
  }
  rows.push([name, median(switches), median(reloads)]);
}

await page.evaluate(`location.hash = "#/memories"; window.delays = [];
  addEventListener("keydown", ({ timeStamp }) => requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - timeStamp))))`);
await page.getByRole("searchbox").pressSequentially("what did they say about the painting class last spring", { delay: 80 });
const delays: number[] = await page.evaluate("delays");
rows.push(["From a key to the frame with its letter", median(delays), ""], ["The slowest key", Math.round(Math.max(...delays)), ""]);
await browser.close();
console.log(JSON.stringify(rows));
