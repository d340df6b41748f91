// Opens replayed pages whose scripts try to leave. Arguments: PROXY, then each URL and the text that it must end on.
import { browse } from "./chromium.js";

const [proxy, ...steps] = process.argv.slice(2);

await browse(proxy, [steps[0]], async (page) => {
  for (let step = 0; step < steps.length; step += 2) {
    await page.goto(steps[step], { waitUntil: "commit" });
    await page.getByText(steps[step + 1]).waitFor();
  }
});
