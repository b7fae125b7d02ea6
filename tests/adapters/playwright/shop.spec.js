const { test, expect } = require("@playwright/test");

async function signIn(page) {
  await page.goto("/");
  await page.getByLabel("Magic word").fill(process.env.SHOP_PASSWORD);
  await page.getByRole("button", { name: "Enter" }).click();
}

// A failure costs a new worker, so one comes before the browser starts and one comes last.
test("throws without a browser", () => {
  const order = undefined;
  return order.total;
});

test.describe("cart", () => {
  test("opens after signing in", async ({ page }) => {
    await test.step("Sign in", () => signIn(page));
    await expect(page.getByRole("heading")).toHaveText("Your cart");
    expect(1 + 1).toBe(2);
  });

  test("goes on after an error that it caught", async ({ page }) => {
    await page.goto("/help");
    await page.click("#missing", { timeout: 100 }).catch(() => {});
  });

  test("is skipped midway", async ({ page }) => {
    await page.goto("/help");
    test.skip();
  });
});

test.describe("checkout", () => {
  test.afterEach(({ page }) => page.goto("/help"));

  test("takes a payment", async ({ page }) => {
    await signIn(page);
    await page.getByRole("button", { name: "Pay" }).click();
    await expect(page.locator("#said")).toHaveText("Could not pay");
    await expect.soft(page.locator("#said")).toHaveText("Paid", { timeout: 300 });
    await page.getByRole("button", { name: "Pay" }).click();
  });
});
