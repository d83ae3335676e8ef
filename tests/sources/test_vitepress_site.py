import pytest
from source_kit import anchors, read, write

SNIPPET = "setup()\n// #region main\n  run()\n// #endregion main\n"


def site(root, files, config=""):
    options = f"export default {{\n  sitemap: {{ hostname: 'https://example.com' }},\n  {config}\n}}"
    standing = {".vitepress/config.mts": options, "app.js": SNIPPET, "part.txt": "One\nTwo\nThree"}
    return read(write(root, {f"docs/{name}": text for name, text in (standing | files).items()}))


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ("::: warning Data loss\nGone.\n:::\nAfter", "**Warning: Data loss**\n\nGone.\n\nAfter"),
        ("::: details More {open}\nText\n:::", "**More**\n\nText"),
        ("> [!TIP]\n> Text", "> **Tip:**\n> Text"),
        ("::: code-group\n```sh{1} [npm]\nnpm i\n```\n:::", "**npm**\n\n```sh\nnpm i\n```"),
        ("```js:line-numbers\na() // [!code focus]\nb() // [!code --]\n```", "```js\na()\nb() // removed\n```"),
        ('## Use it <Badge type="tip" text="^1.9" />', "## Use it (^1.9) {#use-it}"),
        ("<<< @/app.js#main{1} [app]", "**app**\n\n```js\nrun()\n```"),
        ("<!--@include: ./part.txt{2,}-->", "Two\nThree"),
        ("<script setup>\nimport A from './A.vue'\n\nconst a = 1 < 2\n</script>\n\nText\n\n<A :b=\"c > 1\" />", "Text"),
        ("<ClientOnly>\n\nShown\n\n</ClientOnly>\n\n[[toc]]\n\nRef<Value> stays", "Shown\n\nRef<Value> stays"),
        ("---\nname: Kite\n---\n{{ $frontmatter.name }}", "Kite"),
        (
            "```md\n::: tip\n<<< @/app.js\n<!--@include: a.md-->\n```",
            "```md\n::: tip\n<<< @/app.js\n<!--@include: a.md-->\n```",
        ),
    ],
)
def test_markup_becomes_markdown(tmp_path, markup, markdown):
    assert site(tmp_path, {"a.md": markup}).pages["a"].markdown.strip() == markdown


def test_anchors_are_those_of_vitepress(tmp_path):
    page = site(tmp_path, {"a.md": "## app.use()\n## 2 Café's\n## a_b\n## a_b\n## C {#own}"}).pages["a"]
    assert anchors(page) == ["app-use", "_2-cafe-s", "a-b", "a-b-1", "own"]


def test_paths_and_urls_follow_the_configuration(tmp_path):
    files = dict.fromkeys(["src/index.md", "src/en/use/a.md", "src/old/b.md", "README.md"], "[A](/use/a)")
    config = "srcDir: 'src', srcExclude: ['old/**'], rewrites: { 'en/:rest*': ':rest*' },\n  base: '/kite/',"
    reading = site(tmp_path, files, config)
    assert reading.urls == {"index": "https://example.com/kite/", "use/a": "https://example.com/kite/use/a.html"}
    assert reading.pages["index"].links == {"/use/a": "use/a"}
    assert site(tmp_path, files, f"{config} cleanUrls: true").urls["use/a"] == "https://example.com/kite/use/a"
