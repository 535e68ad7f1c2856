# ruff: noqa: E501 (a project reads best as one row)
import codecs
import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from assetgen.compatibility.apps import from_package
from assetgen.compatibility.apps.libraries import identify
from assetgen.devices.mobile.runner import require_runner
from assetgen.jobs.models.opening import open_path
from assetgen.ptl.source import source_model
from assetgen.system.cache import cache_folder
from support import require
from support.apps import ASSETS, CATALOGUE, GRADLE, LITE, check, codes, write
from support.commands import assetgen


@pytest.mark.parametrize(
    ("files", "runtime", "source"),
    [
        ({GRADLE: f"\nimplementation '{LITE}:1.12.2'"}, "android-1.12.2", f"{GRADLE}:2"),
        ({f"{GRADLE}.kts": f'implementation("{LITE}:1.13.1@aar")'}, "android-1.13.1", f"{GRADLE}.kts:1"),
        ({GRADLE: f"// api '{LITE}:2.1.0'\n/* api '{LITE}:2.1.0'\n*/ api '{LITE}:1.12.0'"}, "android-1.12.0", f"{GRADLE}:3"),
        ({GRADLE: f"androidTestImplementation '{LITE}:2.1.0'\napi '{LITE}:1.12.0'"}, "android-1.12.0", f"{GRADLE}:2"),
        ({GRADLE: f"api '{LITE}:1.9.0'\napi project(':ml')", "ml/build.gradle": f"api '{LITE}:1.13.0'"}, "android-1.13.0", "ml/build.gradle:1"),
        ({GRADLE: f"api '{LITE}:1.9.0'\napi 'org.pytorch:pytorch_android_torchvision_lite:1.12.1'"}, "android-1.12.1", f"{GRADLE}:2"),
        ({GRADLE: f'api "{LITE}:${{rootProject.ext.torch}}"', "build.gradle": "ext.torch = '1.12.1'"}, "android-1.12.1", f"{GRADLE}:1"),
        ({GRADLE: f'api "{LITE}:$torch"', "gradle.properties": "torch=1.13.0"}, "android-1.13.0", f"{GRADLE}:1"),
        ({GRADLE: f"def torch = '1.13.0'\napi '{LITE}:' + torch"}, "android-1.13.0", f"{GRADLE}:2"),
        ({f"{GRADLE}.kts": f'api("{LITE}:${{Versions.torch}}")', "buildSrc/src/main/V.kt": 'object Versions { const val torch = "1.12.0" }'}, "android-1.12.0", f"{GRADLE}.kts:1"),
        ({GRADLE: "api group: 'org.pytorch', name: 'pytorch_android_lite', version: '1.12.0'"}, "android-1.12.0", f"{GRADLE}:1"),
        ({GRADLE: f"api '{LITE}:1.12.+'"}, "android-1.12.2", f"{GRADLE}:1"),
        ({GRADLE: "api 'org.pytorch:pytorch_android:1.13.1'"}, "android-1.13.1+full", f"{GRADLE}:1"),
        (
            {
                GRADLE: "implementation libs.torch.lite",
                CATALOGUE: f'[versions]\ntorch = "1.12.1"\n[libraries]\nunused = "{LITE}:2.1.0"\n'
                f'torch-lite = {{ module = "{LITE}", version.ref = "torch" }}',
            },
            "android-1.12.1",
            f"{CATALOGUE}:5",
        ),
        ({"Podfile.lock": "PODS:\n  - LibTorch-Lite (1.13.0.1):\n    - LibTorch-Lite/Core (= 1.13.0.1)\n"}, "ios-1.13.0.1", "Podfile.lock:2"),
        ({"Podfile": "pod 'LibTorch-Lite', '~>1.12.0'"}, "ios-1.12.0", "Podfile:1"),
        ({"Podfile": "pod 'LibTorch-Lite/Core', '1.12.0'"}, "ios-1.12.0", "Podfile:1"),
        ({"Podfile.lock": "PODS:\n  - LibTorch-Lite/Core (1.12.0)\n"}, "ios-1.12.0", "Podfile.lock:2"),
        ({"package.json": '{"dependencies": {"react-native-pytorch-core": "^0.2.4"}}'}, "ios-1.12.0", "package.json:1"),
        (
            {
                "package.json": '{"dependencies": {"react-native-pytorch-core": "9.0.0"}}',
                "node_modules/react-native-pytorch-core/android/build.gradle": f"api '{LITE}:1.13.1'",
            },
            "android-1.13.1",
            "node_modules/react-native-pytorch-core/android/build.gradle:1",
        ),
        (
            {
                "pubspec.yaml": "dependencies:\n  pytorch_lite: ^4.0.0\n",
                ".dart_tool/package_config.json": json.dumps({"packages": [{"name": "pytorch_lite", "rootUri": "p"}]}),
                ".dart_tool/p/android/build.gradle": f"api '{LITE}:1.12.2'",
            },
            "android-1.12.2",
            ".dart_tool/p/android/build.gradle:1",
        ),
    ],
)  # fmt: skip
def test_the_runtime_and_where_it_is_declared(zoo, files, runtime, source):
    status, report = check(write({**files, f"{ASSETS}/m.ptl": zoo["linear"]}))

    assert (status, report["runtime"], report["runtime_source"]["file"]) == (0, runtime, f"shop/{source}")


def test_a_gradle_file_as_windows_saves_it(zoo):
    write({GRADLE: "", f"{ASSETS}/m.ptl": zoo["linear"]})
    Path("shop", GRADLE).write_bytes(codecs.BOM_UTF16_LE + f"\r\napi '{LITE}:1.12.2'\r\n".encode("utf-16-le"))

    assert check("shop")[1]["runtime_source"]["file"] == f"shop/{GRADLE}:2"


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "lines", "runtime"),
    [
        (GRADLE, ["// models", f"api '{LITE}:1.12.2'"], "android-1.12.2"),
        ("Podfile", ["# models", "pod 'LibTorch-Lite', '1.12.0'"], "ios-1.12.0"),
        ("Podfile.lock", ["PODS:", "  - LibTorch-Lite (1.12.0)"], "ios-1.12.0"),
    ],
)
def test_any_line_ending_gives_the_same_runtime(zoo, name, lines, runtime, newline):
    report = check(write({name: newline.join(lines), "m.ptl": zoo["linear"]}))[1]

    assert (report["runtime"], report["runtime_source"]["file"]) == (runtime, f"shop/{name}:2")


@pytest.mark.parametrize(
    ("files", "fragment"),
    [
        ({GRADLE: "api 'junit:junit:4.13'"}, "No PyTorch library was found in it. android-2.1.0 is assumed."),
        ({GRADLE: f'api "{LITE}:$elsewhere"'}, "not spelled out in the project. It could be android-1.9.0, "),
        (
            {GRADLE: "api 'org.pytorch:pytorch_android:1.6.0'"},
            "asks for 1.6.0, so android-1.9.0+full is assumed.",
        ),
        ({"pubspec.yaml": "dependencies:\n  pytorch_lite: any\n"}, "`flutter pub get`"),
        ({"pubspec.yaml": "dependencies:\n\tpytorch_lite: any\n"}, "`flutter pub get`"),
    ],
)
def test_an_assumption_is_said(zoo, files, fragment):
    assert fragment in assetgen("check", write({**files, "m.ptl": zoo["linear"]})).stdout


def test_a_model_that_is_too_new_names_the_gradle_line(zoo):
    app = write({GRADLE: f"\napi '{LITE}:1.10.0'", f"{ASSETS}/m.ptl": zoo["linear"]})

    status, report = check(app)

    assert status == 1
    assert ("bytecode-version", f"shop/{GRADLE}:2") in codes(report["files"][0]["findings"])
    assert check(app, "--runtime", "2.1")[0] == 0


def test_models_are_found_by_content_and_not_among_what_a_build_made(zoo):
    models = {"lite.pt": zoo["linear"], "weights.bin": zoo["linear_flat"], "notes.pt": "text"}
    write(models, "plain")
    write({GRADLE: "", "app/build/copy.ptl": zoo["linear"], **models})

    for folder in ("plain", "shop"):
        assert [Path(row["path"]).name for row in check(folder)[1]["files"]] == ["lite.pt", "weights.bin"]


def test_an_app_without_a_model_is_not_a_pass():
    status, report = check(write({GRADLE: f"api '{LITE}:2.1.0'"}))

    assert (status, report["files"][0]["unreadable"]) == (
        2,
        "There is no model in shop, so none was checked.",
    )


@pytest.mark.parametrize(
    ("library", "call", "is_wrong"),
    [
        (LITE, "Module.load(path)", True),
        (LITE, "LiteModuleLoader.load(path) // not Module.load(path)", False),
        ("org.pytorch:pytorch_android", "Module.load(path)", False),
        ("org.pytorch:pytorch_android", "LiteModuleLoader.load(path)", True),
    ],
)
def test_the_loader_has_to_suit_the_library(zoo, library, call, is_wrong):
    code = f"import org.pytorch.*\nval model = {call}\n"

    status, report = check(write({GRADLE: f"api '{library}:2.1.0'", "Main.kt": code, "m.ptl": zoo["linear"]}))

    assert (status, codes(report["apps"][0]["findings"])) == (
        is_wrong,
        [("wrong-loader", "shop/Main.kt:2")] * is_wrong,
    )


@pytest.mark.parametrize(
    ("guard", "is_stale"),
    [
        ("if (copy.exists() && copy.length() > 0) return copy;", True),
        ("if (copy.exists() && storedVersion() == BuildConfig.VERSION_CODE) return copy;", False),
        ("", False),
    ],
)
def test_a_copy_that_is_never_renewed(zoo, guard, is_stale):
    helper = f"""class Files {{
        static File unpacked(Context context, String name) throws IOException {{
            {guard}
            InputStream bytes = context.getAssets().open(name);
        }}
    }}"""
    user = 'import org.pytorch.LiteModuleLoader; Object m = LiteModuleLoader.load(Files.unpacked(this, "m"));'

    status, report = check(
        write(
            {GRADLE: f"api '{LITE}:2.1.0'", "Files.java": helper, "Main.java": user, "m.ptl": zoo["linear"]}
        )
    )

    assert (status, codes(report["apps"][0]["findings"])) == (
        0,
        [("stale-copy", "shop/Files.java:3")] * is_stale,
    )


@pytest.mark.parametrize(("library", "crashes"), [("org.pytorch:pytorch_android", True), (LITE, False)])
def test_the_helper_class_that_crashes_the_full_library_is_a_finding_and_no_advice(zoo, library, crashes):
    code = """import org.pytorch.PyTorchAndroid
    fun unpacked(name: String) { if (copy.exists()) return; assets.open(name) }
    fun start() { unpacked("m"); PyTorchAndroid.setNumThreads(2) }"""

    status, report = check(
        write({GRADLE: f"api '{library}:1.13.1'", "Main.kt": code, "m.ptl": zoo["linear"]})
    )

    findings = report["apps"][0]["findings"]
    assert (status, codes(findings)) == (
        crashes,
        [("wrong-loader", "shop/Main.kt:3")] * crashes + [("stale-copy", "shop/Main.kt:2")],
    )
    assert ("loadModuleFromAsset" in findings[-1]["remedy"]) != crashes


def test_the_published_library_is_recognised_in_its_aar(published_library, zoo):
    [aar] = Path("cache/android/downloads").glob("pytorch_android-*.aar")

    _, report = check(write({GRADLE: "", "app/libs/pytorch.aar": aar, "m.ptl": zoo["linear"]}))

    assert [row["runtime"] for row in report["files"]] == ["android-1.13.1+full"]
    assert {each["code"] for each in report["apps"][0]["findings"]} == {"page-size"}


def test_full_torchscript_and_torchvision_with_their_libraries(zoo):
    gradle = "api 'org.pytorch:pytorch_android:2.1.0'\napi 'org.pytorch:torchvision_ops:0.14.0'"

    status, report = check(write({GRADLE: gradle, "a.pt": zoo["full_sort"], "b.pt": zoo["full_nms"]}))

    assert (status, [row["fits"] for row in report["files"]]) == (0, [True, True])
    assert "It was not checked" in report["files"][1]["findings"][0]["message"]


def library_for_pages_of(size):
    """A stand-in with a few schemas: the published libraries cannot be had."""
    require(shutil.which("cc"), "there is no C compiler")
    Path("l.c").write_text('const char *schemas = "_convolution(Tensor  diagonal_copy(Tensor ";')
    subprocess.run(
        ["cc", "-shared", "-fPIC", f"-Wl,-z,max-page-size={size}", "l.c", "-o", "l.so"], check=True
    )
    return Path("l.so").read_bytes()


def package(name, members):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return name


@pytest.mark.parametrize(("name", "root", "page"), [("a.apk", "", 4096), ("a.aab", "base/", 16384)])
def test_an_android_package(zoo, name, root, page):
    library = f"{root}lib/arm64-v8a/libpytorch_jni_lite.so"
    members = {library: library_for_pages_of(page), f"{root}assets/m": zoo["attention"].read_bytes()}

    status, report = check(package(name, members))

    assert (status, report["runtime"], report["files"][0]["path"]) == (
        1,
        "android-1.12.2",
        f"{name}!/{root}assets/m",
    )
    assert codes(report["apps"][0]["findings"]) == [("page-size", f"{name}!/{library}")] * (page == 4096)


def test_an_ios_package(zoo):
    members = {"Payload/A.app/m.ptl": zoo["linear"].read_bytes()}
    binary = b"\xcf\xfa\xed\xfe _convolution(Tensor  special_airy_ai(Tensor "

    readable = check(package("a.ipa", {"Payload/A.app/A": binary, **members}))[1]
    encrypted = check(package("b.ipa", {"Payload/A.app/A": binary[:4], **members}))[1]

    assert readable["runtime"] == "ios-1.13.0.1"
    assert encrypted["runtime_source"]["assumption"].endswith("ios-2.1.0 is assumed.")


def test_real_libraries_show_their_release(mobile, old_python):
    [desktop] = Path(old_python).parent.parent.glob("lib/*/site-packages/torch/lib/libtorch_cpu.so")

    lite = require_runner().libtorch.main_archive

    found = [identify(file.read_bytes(), "", "ios") for file in (lite, desktop)]

    assert [(each.version, each.is_full) for each in found] == [("1.13", False), ("2.1.0", True)]


def test_damaged_and_oversized_packages_are_refused(zoo, monkeypatch):
    package("a.apk", {"assets/m.ptl": zoo["linear"].read_bytes(), "other": b""})
    Path("cut.apk").write_bytes(Path("a.apk").read_bytes()[:-30])

    assetgen("check", "cut.apk").assert_refused("cut off or damaged")
    monkeypatch.setattr(from_package, "MAX_LIBRARY_BYTES", 100)
    package("b.apk", {"lib/x86/libpytorch_jni.so": bytes(101)})
    assetgen("check", "b.apk").assert_refused("the library lib/x86/libpytorch_jni.so unpacks to more than")
    monkeypatch.setattr(from_package, "MAX_MEMBER_BYTES", 100)
    assetgen("check", "a.apk").assert_refused("assets/m.ptl unpacks to more than")
    monkeypatch.setattr(from_package, "MAX_ENTRIES", 1)
    assetgen("check", "a.apk").assert_refused("more than 1 entries")


def runtimes_of(report):
    return [row["runtime"] for row in report["files"]]


def test_what_a_package_that_is_not_installed_is_known_to_use(zoo):
    write({"pubspec.yaml": "dependencies:\n  pytorch_lite: any\n", "m.ptl": zoo["linear"]}, "flutter")
    write(
        {"package.json": '{"dependencies": {"react-native-pytorch-core": "0.1.3"}}', "m.ptl": zoo["linear"]},
        "react",
    )

    assert runtimes_of(check("flutter")[1]) == ["android-2.1.0+full", "ios-2.1.0+full"]
    assert runtimes_of(check("react")[1]) == ["android-1.10.0", "ios-1.10.0"]


def test_a_flutter_package_is_followed_by_its_path_and_the_apps_gradle_has_the_last_word(zoo):
    write({"pubspec.yaml": "dependencies:\n  inner:\n    path: ../inner\n  outer:\n    path: .\n"}, "outer")
    write({"android/build.gradle": f"api '{LITE}:1.13.1'"}, "inner")
    write({"pubspec.yaml": "dependencies:\n  outer:\n    path: '../outer'\n", "assets/m.ptl": zoo["linear"]})
    write({"android/app/build.gradle": "apply plugin: 'com.android.application'"})
    assert runtimes_of(check("shop")[1]) == ["android-1.13.1"]

    write(
        {
            "android/build.gradle": f"allprojects {{ configurations.all {{ resolutionStrategy.force '{LITE}:1.12.0' }} }}"
        }
    )
    assert runtimes_of(check("shop")[1]) == ["android-1.12.0"]


@pytest.mark.parametrize(
    "pod", ["pod 'LibTorch-Lite'", "pod 'LibTorch-Lite', $torch", "pod 'LibTorch-Lite', '1.9', '< 2'"]
)
def test_a_pod_of_unknown_version_cannot_be_told(zoo, pod):
    status, report = check(write({"Podfile": pod, "m.ptl": zoo["linear"]}))

    assert (status, report["files"][0]["verdict"]) == (1, "cannot tell")


@pytest.mark.parametrize(("pod", "is_wrong"), [("LibTorch-Lite", True), ("LibTorch", False)])
def test_the_full_loader_is_not_in_the_lite_pod(zoo, pod, is_wrong):
    code = "// torch::jit::load(old)\nauto model = torch::jit::load(path);"

    status, report = check(
        write({"Podfile": f"pod '{pod}', '2.1.0'", "Model.mm": code, "m.ptl": zoo["linear"]})
    )

    assert (status, codes(report["apps"][0]["findings"])) == (
        is_wrong,
        [("wrong-loader", "shop/Model.mm:2")] * is_wrong,
    )


@pytest.mark.parametrize(
    ("rules", "exposed"),
    [
        ("", "org.pytorch or com.facebook.jni"),
        ("-keep class org.pytorch.** { *; }\n# -keep class com.facebook.jni.** { *; }", "com.facebook.jni"),
        ("-keep class org.pytorch.** { *; }\n-keep class com.facebook.** { *; }", None),
    ],
)
def test_a_minified_app_needs_keep_rules(zoo, rules, exposed):
    gradle = f"api '{LITE}:2.1.0'\nandroid {{ buildTypes {{ release {{ minifyEnabled true }} }} }}"

    findings = check(write({GRADLE: gradle, "app/proguard-rules.pro": rules, "m.ptl": zoo["linear"]}))[1][
        "apps"
    ][0]["findings"]

    assert codes(findings) == [("no-keep-rules", f"shop/{GRADLE}:2")] * bool(exposed)
    assert all(f"no rule keeps {exposed}." in finding["message"] for finding in findings)


def test_a_package_with_pytorch_for_only_some_abis(zoo):
    members = {
        "lib/arm64-v8a/libpytorch_jni_lite.so": library_for_pages_of(16384),
        "lib/x86/libother.so": b"",
    }

    [finding] = check(package("a.apk", {**members, "assets/m": zoo["linear"].read_bytes()}))[1]["apps"][0][
        "findings"
    ]

    assert finding["code"] == "missing-abi"
    assert "for x86 but no PyTorch" in finding["message"]


def test_links_are_followed_without_looping_and_what_is_no_file_is_noted(zoo):
    write({"m.ptl": zoo["linear"]}, "models")
    write({GRADLE: f"api '{LITE}:2.1.0'"})
    Path("shop/app/assets").symlink_to("../../models")
    Path("models/back").symlink_to("../shop")
    Path("shop/gone.gradle").symlink_to("nowhere")
    os.mkfifo("shop/pipe.ptl")

    status, report = check("shop")

    assert (status, [row["path"] for row in report["files"]]) == (0, ["shop/app/assets/m.ptl"])
    assert codes(report["apps"][0]["findings"]) == [
        ("not-read", "shop/gone.gradle"),
        ("not-read", "shop/pipe.ptl"),
    ]


def test_fits_is_never_said_beside_no_runtime_fits(zoo):
    gradle = "api 'org.pytorch:pytorch_android:2.1.0'\napi 'org.pytorch:torchvision_ops:0.14.0'"

    text = assetgen("check", write({GRADLE: gradle, "b.pt": zoo["full_nms"]})).stdout

    assert "fits android-2.1.0+full" in text
    assert "No known" not in text


def test_inspect_gives_the_size_of_an_apps_libraries_and_models(zoo):
    library, model = library_for_pages_of(16384), zoo["linear"].read_bytes()
    package("a.apk", {"lib/x86_64/libpytorch_jni_lite.so": library, "assets/m": model})

    report = assetgen("inspect", "a.apk", "--json").json

    assert [(row["path"], row["size"]) for row in report["files"]] == [("a.apk!/assets/m", len(model))]
    assert report["libraries"] == [{"path": "a.apk!/lib/x86_64/libpytorch_jni_lite.so", "size": len(library)}]
    assert "libpytorch_jni_lite.so" in assetgen("inspect", "a.apk").stdout


def test_opening_a_package_prunes_the_models_that_were_unpacked_long_ago(zoo):
    write({"old/m.ptl": "", "recent/m.ptl": ""}, cache_folder() / "unpacked")
    os.utime(cache_folder() / "unpacked/old", (0, 0))
    with zipfile.ZipFile("shop.apk", "w") as package:
        package.writestr("AndroidManifest.xml", "")
        package.write(zoo["linear"], "assets/m.ptl")

    [file] = open_path(Path("shop.apk")).files

    assert {"old", "recent", file.parent.name} - {each.name for each in file.parents[1].iterdir()} == {"old"}


@pytest.mark.parametrize(("version", "verdict"), [("1.6.0", "cannot tell"), ("1.9.0", "fits")])
def test_nothing_fits_a_release_before_the_oldest_that_is_known(version, verdict):
    write({GRADLE: f"api 'org.pytorch:pytorch_android:{version}'"})
    Path("shop/m.pt").write_bytes(source_model("  def forward(self) -> int:\n    return 1\n"))

    assert check("shop")[1]["files"][0]["verdict"] == verdict
