# ruff: noqa: E501 (a project reads best as one row)
"""Which version of PyTorch a Gradle project ships."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest

from assetgen.compatibility.apps.dependency import published_versions, version_order
from assetgen.compatibility.apps.from_project import read_project
from support import require
from support.apps import ASSETS, CATALOGUE, GRADLE, LITE, check, codes, write
from support.commands import assetgen

APP = "plugins { id 'com.android.application' }\n"
VISION = "org.pytorch:pytorch_android_torchvision"

# Each project ships SHIPS. It also names NEWER, which is higher.
FORMS = {
    "properties": {GRADLE: 'api "LITE:${property("pytorch.version")}"', "gradle.properties": "pytorch.version=SHIPS\nkotlin.version=NEWER"},
    "maps": {GRADLE: 'api "LITE:$deps.pytorch.version"', "build.gradle": "ext.deps = [\n pytorch: [version: 'SHIPS'],\n kotlin: [version: 'NEWER']\n]"},
    "ext block": {GRADLE: 'api "LITE:$torch"', "build.gradle": "ext {\n torch = 'SHIPS'\n}", "other/build.gradle": "ext.torch = 'NEWER'"},
    "local": {GRADLE: "def torch = 'SHIPS'\napi 'LITE:' +\n torch", "build.gradle": "ext.torch = 'NEWER'"},
    "extra": {GRADLE: 'api("LITE:${rootProject.extra["torch"]}")', "build.gradle.kts": 'val torch by extra("SHIPS")\nval kotlin by extra("NEWER")'},
    "buildSrc": {
        GRADLE: "implementation(Torch.lite)",
        "buildSrc/src/D.kt": 'object Torch {\n const val version = "SHIPS"\n const val lite = "LITE:$version"\n}\nobject Kotlin { const val version = "NEWER" }',
    },
    "catalogue version": {GRADLE: 'api "LITE:${libs.versions.pytorch.version.get()}"', CATALOGUE: '[versions]\npytorch-version = "SHIPS"\nkotlin-version = "NEWER"'},
    "catalogue strictly": {GRADLE: "api libs.bundles.ml\napi 'VISION_lite:NEWER'", CATALOGUE: '[libraries]\ntorch = { module = "LITE", version.strictly = "SHIPS" }\n[bundles]\nml = ["torch"]'},
    "force": {GRADLE: "api 'LITE:NEWER'\nconfigurations.all {\n resolutionStrategy {\n force 'LITE:SHIPS'\n }\n}"},
    "force from the root": {GRADLE: "api 'LITE:NEWER'", "build.gradle": "subprojects { configurations.configureEach { resolutionStrategy.force('LITE:SHIPS') } }"},
    "force = true": {GRADLE: "api 'LITE:NEWER'\napi('LITE:SHIPS') { force = true }"},
    "strictly": {GRADLE: "api 'VISION_lite:NEWER'\napi('LITE') {\n version { strictly 'SHIPS' }\n}"},
    "two marks": {GRADLE: "api 'VISION_lite:NEWER'\napi 'LITE:SHIPS!!'"},
    "constraint": {GRADLE: "dependencies {\n api 'LITE'\n constraints { api 'LITE:SHIPS' }\n}"},
    "test on several lines": {GRADLE: 'api("LITE:SHIPS")\nandroidTestImplementation(\n "LITE:NEWER"\n)\ncompileOnly "LITE:NEWER"'},
    "sibling": {GRADLE: "api 'LITE:SHIPS'", "tool/build.gradle": "api 'LITE:NEWER'"},
    "module": {GRADLE: "api(projects.core.mlKit)\ntestImplementation project(':tool')", "core/ml-kit/build.gradle": "api 'LITE:SHIPS'", "tool/build.gradle": "api 'LITE:NEWER'"},
    "range": {GRADLE: "api 'LITE:[1.9.0,SHIPS]'"},
    "exclude": {GRADLE: "api 'LITE:SHIPS'\napi('VISION:NEWER') {\n exclude group: 'org.pytorch', module: 'pytorch_android'\n}"},
    "exclude everywhere": {GRADLE: "api 'LITE:SHIPS'\napi 'VISION:NEWER'\nconfigurations.all { exclude module: 'pytorch_android' }"},
    "not transitive": {GRADLE: "api 'LITE:SHIPS'\napi('VISION_lite:NEWER') { transitive = false }"},
    "named parts": {GRADLE: 'api(group = "org.pytorch", name = "pytorch_android_lite", version = "SHIPS")'},
}  # fmt: skip
# These ship SHIPS too, but only running Gradle would show it.
OPAQUE_FORMS = {
    "environment": {GRADLE: 'api "LITE:${System.getenv(\'TORCH\')}"', "build.gradle": "version = 'NEWER'"},
    "default": {GRADLE: "def torch = findProperty('torch') ?: 'NEWER'\napi \"LITE:$torch\""},
    "branches": {GRADLE: "if (legacy) {\n api 'LITE:SHIPS'\n} else {\n api 'LITE:NEWER'\n}"},
    "branch without braces": {GRADLE: "api 'LITE:SHIPS'\nif (modern) api 'LITE:NEWER'"},
    "set twice": {GRADLE: "def torch = 'NEWER'\nif (legacy) { torch = 'SHIPS' }\napi \"LITE:$torch\""},
    "rule": {GRADLE: "api 'LITE:NEWER'\nconfigurations.all { resolutionStrategy.eachDependency {\n if (it.requested.group == 'org.pytorch') it.useVersion 'SHIPS'\n} }"},
    "from the root": {GRADLE: "api 'LITE:SHIPS'", "build.gradle": "configure(modern) { dependencies { api 'LITE:NEWER' } }"},
    "loop": {GRADLE: "['LITE:SHIPS'].each { api it }"},
    "itself": {GRADLE: 'ext.torch = "$torch"\napi "LITE:$torch"'},
}  # fmt: skip
NOISE = ["// api 'LITE:NEWER'", "/* api 'LITE:NEWER'\n */", "api 'junit:junit:NEWER'", "android { namespace 'a.b' }", "testApi 'LITE:NEWER'", ""]  # fmt: skip


def project(form, ships="1.10.0", newer="2.1.0", root="shop", before="", newline="\n"):
    files = {**form, GRADLE: APP + before + form[GRADLE]}
    for word, value in {
        "SHIPS": ships,
        "NEWER": newer,
        "LITE": LITE,
        "VISION": VISION,
        "\n": newline,
    }.items():
        files = {name: text.replace(word, value) for name, text in files.items()}
    return read_project(Path(write(files, root)))


@pytest.mark.parametrize("form", FORMS.values(), ids=list(FORMS))
def test_the_version_that_ships_is_found(form):
    app = project(form)

    assert [library.possible_runtimes for library in app.all_libraries] == [["android-1.10.0"]]
    assert app.findings == []


@pytest.mark.parametrize("form", OPAQUE_FORMS.values(), ids=list(OPAQUE_FORMS))
def test_a_version_that_cannot_be_worked_out_is_not_guessed(form):
    [library] = project(form).all_libraries

    assert library.version is None
    assert "android-1.10.0" in library.possible_runtimes


def test_no_project_is_taken_for_a_version_that_it_does_not_ship():
    chance, forms = random.Random(0), [*FORMS.values(), *OPAQUE_FORMS.values()]
    for number in range(300):
        ships, newer = sorted(chance.sample(published_versions("android"), 2), key=version_order)
        before = "\n".join(chance.choices(NOISE, k=4)) + "\n"
        form, newline = chance.choice(forms), chance.choice(["\n", "\r\n", "\r"])

        [library] = project(form, ships, newer, f"app{number}", before, newline).all_libraries

        assert f"android-{ships}" in library.possible_runtimes, form


# Stands in for Android's plugin, which only adds these configurations to Java's, and prints what would ship.
INIT_SCRIPT = """
allprojects { project ->
    repositories { maven { url = uri(System.getProperty("artifacts")) } }
    if (project.parent) {
        project.apply plugin: "java-library"
        project.configurations.create("androidTestImplementation")
    }
    if (project.name == "app") project.tasks.register("ships") { doLast {
        def found = project.configurations.runtimeClasspath.resolvedConfiguration.resolvedArtifacts*.moduleVersion*.id
        new File(project.rootDir, "ships.txt").text = found.findAll { it.group == "org.pytorch" && !it.name.contains("vision") }.join(" ")
    } }
}
"""
POM = "<project><modelVersion>4.0.0</modelVersion>{}<dependencies>{}</dependencies></project>"
IN_KOTLIN = ("extra", "named parts")
NOT_FOR_GRADLE = ("buildSrc", "force = true")  # the first needs a download, and Gradle 8 dropped the second


def publish_empty_artifacts(folder):
    versions = published_versions("android")
    names = {f"pytorch_android{kind}": None for kind in ("", "_lite")}
    names |= {f"pytorch_android_torchvision{kind}": f"pytorch_android{kind}" for kind in ("", "_lite")}
    for name, needed in names.items():
        listed = "".join(f"<version>{version}</version>" for version in versions)
        files = {
            "maven-metadata.xml": f"<metadata><versioning><versions>{listed}</versions></versioning></metadata>"
        }
        for version in versions:
            place = f"<groupId>org.pytorch</groupId><artifactId>{{}}</artifactId><version>{version}</version>"
            dependency = f"<dependency>{place.format(needed)}</dependency>" if needed else ""
            files[f"{version}/{name}-{version}.pom"] = POM.format(place.format(name), dependency)
            files[f"{version}/{name}-{version}.jar"] = ""
        write(files, folder / "org/pytorch" / name)


@pytest.mark.large
def test_gradle_itself_ships_the_version_that_is_found(tmp_path):
    require(shutil.which("gradle"), "Gradle is not installed")
    publish_empty_artifacts(tmp_path / "artifacts")
    found = {}
    for name, form in FORMS.items():
        if name in NOT_FOR_GRADLE:
            continue
        root = Path(name.replace(" ", "-"))
        scripts = [file for file in form if "/build.gradle" in file]
        # `project` gives a script as few lines as `check` needs, and Gradle wants its dependencies in a block.
        whole = {file: in_a_block(text) if file in scripts else text for file, text in form.items()}
        includes = "".join(f"include ':{file.rpartition('/')[0].replace('/', ':')}'\n" for file in scripts)
        whole["settings.gradle"] = includes + "enableFeaturePreview('TYPESAFE_PROJECT_ACCESSORS')" * (
            name == "module"
        )
        [library] = project(whole, root=root).all_libraries
        found[root.name] = f"{LITE}:{library.version}"
        (root / GRADLE).write_text((root / GRADLE).read_text().removeprefix(APP))
        if name in IN_KOTLIN:
            (root / GRADLE).write_text((root / GRADLE).read_text().replace("api(", '"api"('))
            (root / GRADLE).rename(root / f"{GRADLE}.kts")
    write(
        {
            "settings.gradle": "".join(f"includeBuild '{name}'\n" for name in found),
            "init.gradle": INIT_SCRIPT,
        },
        ".",
    )

    options = ["--offline", "--no-daemon", "--gradle-user-home=home", "--init-script=init.gradle"]
    tasks = [f":{name}:app:ships" for name in found]
    subprocess.run(
        ["gradle", *options, f"-Dartifacts={tmp_path / 'artifacts'}", *tasks], check=True, timeout=900
    )

    assert {name: Path(name, "ships.txt").read_text() for name in found} == found


def in_a_block(script):
    if script.startswith(("dependencies", "ext.")):
        return script
    declarations, mark, rest = script.partition("configurations.")
    return f"dependencies {{\n{declarations}\n}}\n{mark}{rest}"


def test_a_range_gives_its_newest_release():
    [library] = project({GRADLE: "api 'LITE:[1.9.0,1.11.0)'"}).all_libraries

    assert library.runtime == "android-1.10.0"


def test_runtimes_that_disagree_cannot_tell_and_those_that_agree_give_the_verdict(zoo):
    write({GRADLE: f'api "{LITE}:$elsewhere"', f"{ASSETS}/m.ptl": zoo["linear"]})
    finished = assetgen("check", "shop")
    assert (finished.status, check("shop")[1]["files"][0]["fits"]) == (1, False)
    assert "m.ptl: cannot tell" in finished.stdout
    assert "--runtime" in finished.stdout
    assert check("shop", "--runtime", "1.13.1")[0] == 0

    write({GRADLE: f"if (old) {{ api '{LITE}:1.13.1' }} else {{ api '{LITE}:2.1.0' }}"})
    assert check("shop")[1]["files"][0]["verdict"] == "fits"
    write({GRADLE: f"if (old) {{ api '{LITE}:1.9.0' }} else {{ api '{LITE}:1.10.0' }}"})
    assert check("shop")[1]["files"][0]["verdict"] == "will not run"


def verdicts(report):
    return [(Path(row["path"]).name, row["runtime_source"]["variant"], row["runtime"], row["fits"]) for row in report["files"]]  # fmt: skip


def test_each_variant_is_judged_by_its_own_dependencies(zoo):
    gradle = f"releaseImplementation '{LITE}:1.10.0'\ndebugImplementation '{LITE}:2.1.0'"
    models = {f"{ASSETS}/all.ptl": zoo["linear"], "app/src/debug/assets/debug.ptl": zoo["linear"]}

    status, report = check(write({GRADLE: gradle, **models}))

    assert status == 1
    assert verdicts(report) == [
        ("debug.ptl", "debug", "android-2.1.0", True),
        ("all.ptl", "debug", "android-2.1.0", True),
        ("all.ptl", "release", "android-1.10.0", False),
    ]


def test_a_flavour_that_adds_nothing_has_the_common_version():
    flavours = 'android { productFlavors { create("free") { }\n paid { } } }\n'

    app = project({GRADLE: flavours + "api 'LITE:SHIPS'\npaidImplementation 'LITE:NEWER'"})

    assert [(library.variant, library.version) for library in app.all_libraries] == [("free", "1.10.0"), ("paid", "2.1.0")]  # fmt: skip


def test_a_repository_of_apps_is_judged_app_by_app(zoo):
    for name, version in {"new": "2.1.0", "old": "1.10.0"}.items():
        files = {
            "settings.gradle": "",
            "gradle.properties": f"torch={version}",
            GRADLE: f'{APP}api "{LITE}:$torch"',
        }
        write({**files, f"{ASSETS}/{name}.ptl": zoo["linear"]}, f"shop/{name}")

    assert verdicts(check("shop")[1]) == [("new.ptl", None, "android-2.1.0", True), ("old.ptl", None, "android-1.10.0", False)]  # fmt: skip


@pytest.mark.parametrize(("helper", "clashes"), [("1.9.0", False), ("1.10.0", True)])
def test_the_lite_and_the_full_library_together_do_not_build(zoo, helper, clashes):
    gradle = f"api '{LITE}:1.13.1'\napi '{VISION}:{helper}'"

    status, report = check(write({GRADLE: gradle, "m.ptl": zoo["linear"]}))

    assert (status, codes(report["apps"][0]["findings"])) == (clashes, [("two-libraries", f"shop/{GRADLE}:2")] * clashes)  # fmt: skip


@pytest.mark.parametrize(
    "filler",
    [
        "a" * 100_000,
        "".join(f"api 'g:n{number}:1.0'\n" for number in range(5000)),
        "api 'LITE:1.9.0'\n" * 5000,
    ],
    ids=["a long word", "many dependencies", "many of PyTorch's"],
)
def test_a_huge_script_is_read(filler):
    [library] = project({GRADLE: f"{filler}\napi 'LITE:SHIPS'"}).all_libraries

    assert library.version == "1.10.0"


def test_endless_nesting_is_refused():
    assetgen("check", write({GRADLE: "a {" * 1000})).assert_refused("line 1 is inside more than 100 brackets")
