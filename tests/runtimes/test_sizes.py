"""Which size wins, when it cannot be known, and what is said of it."""

import shlex
from pathlib import Path

import pytest

from qoslint.runtimes.hints import find_hints
from qoslint.runtimes.table import RUNTIMES
from tests.builders import container, found, limit_range, line_at, only, pod, report, save, thing
from tests.support import qoslint, write

pytestmark = pytest.mark.usefixtures("here")

EXCEEDS = ["warning runtime-exceeds-limit"]
REFUSED = ["error invalid-runtime-size"]
DOUBTED = ["warning invalid-runtime-size"]
SECRET = {"secretKeyRef": {"name": "secret", "key": "key"}}


def limit(divisor="1"):
    return {"resourceFieldRef": {"resource": "limits.memory", "divisor": divisor}}


def app(command="", image="app", memory="1Gi", name="app", more=None, **variables):
    """A container. A variable that is given as a mapping has that as its `valueFrom`."""
    env = [{"name": key, "valueFrom" if isinstance(it, dict) else "value": it} for key, it in variables.items()]
    made = container(name, limits={"memory": memory}, image=image, env=env, **(more or {}))
    return made | {"command": shlex.split(command) if isinstance(command, str) else command}


def server(image, args="", **more):
    return app(image=image, **more) | {"args": shlex.split(args)}


def script(text, **more):
    return app(["/bin/bash", "-ec", text], **more)


def config_map(name="conf", metadata=None, **data):
    return thing("ConfigMap", name, metadata=metadata, data=data)


def with_files(made, folder, files, **mount):
    made = made | {"volumeMounts": [{"name": "conf", "mountPath": folder, **mount}]}
    return pod(made, volumes=[{"name": "conf", "configMap": {"name": "conf"}}]), config_map(**files)


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        (app("java -Xmx1g -jar a.jar"), EXCEEDS),
        (app("java -Xmx900m -jar a.jar"), []),
        (app("/docker-entrypoint.sh java -Xmx2g -jar a.jar"), EXCEEDS),
        (app("bash -o pipefail -c 'java -Xmx2g -jar a.jar'"), EXCEEDS),
        (script("exec java \\\n  -Xmx2g \\\n  -jar a.jar"), EXCEEDS),
        (script("java -Dhost=`hostname -f` -Xmx2g -jar a.jar"), EXCEEDS),
        (app("/opt/jdk/bin/java -cp a.jar -XX:MaxHeapSize=2G Main"), EXCEEDS),
        (app("java -jar a.jar -Xmx2g"), []),
        (app("java -Xmx2g -Xmx512m Main"), []),
        (app("java -Xmx2g Main", _JAVA_OPTIONS="-Xmx512m"), []),
        (app("java -Xmx2g Main", _JAVA_OPTIONS=SECRET), []),
        (app("java -Xmx2g Main", JAVA_TOOL_OPTIONS=SECRET), EXCEEDS),
        (app("java -Xmx2g @options Main"), []),
        (app("java -Xmx2g -Dkey=$(KEY) Main", KEY=SECRET), EXCEEDS),
        (app("java -Xmx2g $(MORE) Main", MORE=SECRET), []),
        (app("java -Xmx$(HEAP) Main", HEAP="2g"), EXCEEDS),
        (app("java -Xmx$$(HEAP) Main", HEAP="2g"), []),
        (app("java -Xmx${HEAP} Main", HEAP="2g"), []),
        (app("java -Xmx$(MB)m Main", MB=limit("1Mi")), EXCEEDS),
        (app("java -jar a.jar", JAVA_OPTS="-Xmx2g"), []),
        (app("java -XX:MaxRAMPercentage=100 Main"), EXCEEDS),
        (app("java -XX:MaxRAMPercentage=90.0 Main"), []),
        (app("java -XX:MaxRAM=512m -XX:MaxRAMPercentage=100 Main"), []),
        (app("java -Xms2g Main"), EXCEEDS),
        (app(JAVA_TOOL_OPTIONS="-Xmx2g", JDK_JAVA_OPTIONS="-Xmx512m"), []),
        (app(JAVA_TOOL_OPTIONS="-Xmx$(HEAP)", HEAP="2g"), []),
        (app(JAVA_OPTS="-Xmx2g"), EXCEEDS),
        (app(JAVA_OPTS="-Xmx1g"), []),
        (app(KAFKA_HEAP_OPTS="-Xmx1g"), EXCEEDS),
        (app(KAFKA_HEAP_OPTS="-Xmx2g", KAFKA_OPTS="-Xmx512m"), []),
        (app(KAFKA_HEAP_OPTS="-Xmx2g", KAFKA_OPTS=SECRET), []),
        (app(JAVA_OPTS="-Xmx512m", CATALINA_OPTS="-Xmx2g"), EXCEEDS),
        (app(JAVA_OPTS="-Xmx2g", JVM_OPTS="-Xmx512m"), []),
        (app(JAVA_OPTS="-Xmx2g", JAVA_TOOL_OPTIONS="-Xmx512m"), []),
        (app(JAVA_OPTS="-Xmx2g", image="docker.elastic.co/elasticsearch/elasticsearch:8"), []),
        (app(AGENT_JAVA_OPTS="-Xmx2g"), []),
        (app(ZOO_HEAP_SIZE="1024"), EXCEEDS),
        (app(MAX_HEAP_SIZE="2G"), EXCEEDS),
        (app(MAX_HEAP_SIZE=""), []),
        (app("sleep 60", JAVA_OPTS="-Xmx2g"), []),
        (app(image="busybox", JAVA_OPTS="-Xmx2g"), []),
        (app("tini -- env A=b java -Xmx2g Main"), EXCEEDS),
        (app("env java Main", JAVA_TOOL_OPTIONS="-Xmx2g"), EXCEEDS),
        (app("env -i java Main", JAVA_TOOL_OPTIONS="-Xmx2g"), []),
        (app("env -u JAVA_TOOL_OPTIONS java Main", JAVA_TOOL_OPTIONS="-Xmx2g"), []),
        (app("java -Xmx700Mi -Xmx512m Main"), REFUSED),
        (app("java -Xmx512 Main"), REFUSED),
        (app("java -Xmx Main"), REFUSED),
        (app("java -XmxHEAP_SIZE Main"), []),
        (app("java '-Xms100m -Xmx200m' Main"), REFUSED),
        (app("java -Xms600m -Xmx512m Main"), REFUSED),
        (app("java -XX:MaxRAMPercentage=75% Main"), REFUSED),
        (app("java -XX:MaxMetaspaceSize=128Mi Main"), REFUSED),
        (app(JAVA_OPTS="-Xmx1.5g"), DOUBTED),
        (app(ZOO_HEAP_SIZE="512m"), DOUBTED),
        (app("node --max_old_space_size=2048 a.js"), EXCEEDS),
        (app("node a.js --max-old-space-size=2048"), []),
        (app("node -r b.js --max-old-space-size=0 a.js", NODE_OPTIONS="--max-old-space-size=2048"), []),
        (app("npm start", NODE_OPTIONS="--max-old-space-size=1024"), EXCEEDS),
        (app("node --max-old-space-size 512 a.js"), REFUSED),
        (app(NODE_OPTIONS="--max-old-space-size=1g"), REFUSED),
        (app(GOMEMLIMIT="1GiB"), []),
        (app(GOMEMLIMIT="1025MiB"), EXCEEDS),
        (app(memory="1G", MB=limit("1Mi"), GOMEMLIMIT="$(MB)MiB"), []),
        (app(GOMEMLIMIT=""), []),
        (app(GOMEMLIMIT="${LIMIT}"), []),
        (app(GOMEMLIMIT="1024"), DOUBTED),
        (app(GOMEMLIMIT=limit("1Ki")), DOUBTED),
        (app(DOTNET_GCHeapHardLimit="0x30000000"), []),
        (app(DOTNET_GCHeapHardLimit="805306368"), EXCEEDS),
        (app(COMPlus_GCHeapHardLimit=limit()), EXCEEDS),
        (app(DOTNET_GCHeapHardLimit="C0000000", DOTNET_GCHeapHardLimitSOH="10000000"), []),
        (app(DOTNET_GCHeapHardLimit="512Mi"), REFUSED),
        (app(DOTNET_GCHeapHardLimitPercent="4B"), []),
        (app(DOTNET_GCHeapHardLimitPercent="75"), DOUBTED),
        (server("redis:7", "--maxmemory 1g"), []),
        (server("redis:7", "--maxmemory 1gb --requirepass $(KEY)", KEY=SECRET), EXCEEDS),
        (server("redis:7", "--maxmemory 2gb --include /etc/more.conf"), []),
        (server("redis:7", "redis-server --maxmemory 512Mi"), REFUSED),
        (server("redis:7", "--maxmemory=512mb"), REFUSED),
        (server("redis:7", "redis-cli --maxmemory 2gb"), []),
        (server("valkey/valkey:8", "'--maxmemory 2gb'"), EXCEEDS),
        (server("bitnami/redis", REDIS_EXTRA_FLAGS="--maxmemory 2gb"), EXCEEDS),
        (server("app", "--maxmemory 2gb"), []),
        (server("memcached", "-m1024"), EXCEEDS),
        (server("memcached", "-m 2048 --memory-limit=512"), []),
        (server("memcached", "-m 512m"), []),
        (server("memcached", "-m 2g"), DOUBTED),
        (server("memcached", "-m 1g"), REFUSED),
        (server("bitnami/memcached", "/run.sh -m 2048"), EXCEEDS),
        (server("bitnami/memcached", MEMCACHED_CACHE_SIZE="2048"), EXCEEDS),
        (server("postgres:17", "postgres -c shared_buffers=1GB"), EXCEEDS),
        (server("postgres:17", "-B 2GB"), EXCEEDS),
        (app("postgres -B 2GB"), EXCEEDS),
        (server("postgres:17", "--shared-buffers=1gb"), REFUSED),
        (server("postgres:17", "psql -c shared_buffers=2GB"), []),
        (server("mysql:8", "--innodb-buffer-pool-size=2G"), EXCEEDS),
        (server("mariadb", "--innodb_buffer_pool_size=512Mi"), []),
        (server("mariadb", "--innodb_buffer_pool_size=1e+06"), DOUBTED),
        (server("mariadb", "--innodb_buffer_pool_size=0.5G"), REFUSED),
        (server("mongo", "--wiredTigerCacheSizeGB 1.5"), EXCEEDS),
        (server("mongo", "mongod --wiredTigerCacheSizeGB=0.5"), []),
        (server("mongo", "mongod --wiredTigerCacheSizeGB=512Mi"), REFUSED),
    ],
)
def test_arguments_and_variables(made, expected):
    assert found(pod(made)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cd /app && exec java \\\n  -Xmx2g -jar a.jar > log 2>&1", EXCEEDS),
        ("java $BIG -jar a.jar", EXCEEDS),
        ('java "$BIG" -jar a.jar', REFUSED),
        ("java '$BIG' -jar a.jar", []),
        ("java ${BIG:--Xmx1m} -Xmx512m Main", []),
        ("java -Xmx2g $FROM_THE_IMAGE Main", []),
        ("java $FROM_THE_IMAGE -Xmx2g Main", EXCEEDS),
        ('java -Dhost="$(hostname | tr "a" "b")" -Xmx2g Main', EXCEEDS),
        ("java -Xmx$((LIMIT / 2))m Main", []),
        ("HEAP=2g; java -Xmx$HEAP Main", EXCEEDS),
        ("HEAP=2g; if [ -f small ]; then HEAP=512m; fi; java -Xmx$HEAP Main", []),
        ("HEAP=512m; [ -f big ] && HEAP=2g; java -Xmx$HEAP Main", []),
        ("if [ -f big ]; then java -Xmx2g Main; else java -Xmx512m Main; fi", []),
        ("while true; do java -Xmx2g Main; done", EXCEEDS),
        ('export JAVA_OPTS="-server -Xmx2g"\n/run.sh', EXCEEDS),
        ('JAVA_OPTS="-Xmx2g"\n/run.sh', []),
        ("GOMEMLIMIT=512Mi /server", REFUSED),
        ("echo java -Xmx2g # java -Xmx2g", []),
        ("cat > notes <<'EOF'\njava -Xmx2g Main\nEOF\nsleep 1", []),
        ("cat <<EOF\nit's\nEOF\njava -Xmx2g Main", EXCEEDS),
        ("sh -c 'java -Xmx2g Main'", EXCEEDS),
        ("java -Xmx2g Main 'never closed \"", EXCEEDS),
    ],
)
def test_shell_scripts(text, expected):
    assert found(pod(script(text, BIG="-Xms256m -Xmx2g"))) == expected


def test_a_generic_variable_counts_in_full_once_the_command_mentions_it():
    assert found(pod(script("exec java $JAVA_OPTS Main", JAVA_OPTS="-Xmx1g"))) == EXCEEDS


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        ([{"configMapRef": {"name": "big"}}], EXCEEDS),
        ([{"configMapRef": {"name": "big"}, "prefix": "OLD_AGENT_"}], []),
        ([{"configMapRef": {"name": "big"}}, {"configMapRef": {"name": "plain"}}], []),
        ([{"configMapRef": {"name": "big"}}, {"configMapRef": {"name": "absent"}}], []),
        ([{"configMapRef": {"name": "big"}}, {"secretRef": {"name": "big"}}], []),
        ([{"secretRef": {"name": "big"}}, {"configMapRef": {"name": "big"}}], EXCEEDS),
        ([{"configMapRef": {"name": "elsewhere"}}], []),
    ],
)
def test_env_from(sources, expected):
    config_maps = (
        config_map("big", JAVA_OPTS="-Xmx2g"),
        config_map("plain", JAVA_OPTS="-server"),
        config_map("elsewhere", {"namespace": "other"}, JAVA_OPTS="-Xmx2g"),
    )
    assert found(pod(app(more={"envFrom": sources})), *config_maps) == expected


def test_a_key_of_a_config_map():
    made = app(GOMEMLIMIT={"configMapKeyRef": {"name": "conf", "key": "soft"}})
    assert line_at(only(pod(made), config_map(soft="2GiB"))["location"]) == '"soft": "2GiB"'


def test_of_two_definitions_the_one_in_the_workloads_folder_counts():
    for folder, heap in (("dev", "512m"), ("prod", "2g")):
        write(
            f"{folder}/env.yaml",
            f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: conf\ndata:\n  JAVA_OPTS: -Xmx{heap}\n",
        )
    for folder in ("dev", "prod", "other"):
        save(f"{folder}/pod.yaml", pod(app(more={"envFrom": [{"configMapRef": {"name": "conf"}}]}), name=folder))
    (finding,) = qoslint("check", "--format", "json").json["findings"]
    assert finding["object"]["name"] == "prod"
    assert finding["also"] == []
    assert line_at(finding["location"]) == "JAVA_OPTS: -Xmx2g"


def test_a_config_map_is_parsed_only_for_a_container_that_needs_it(monkeypatch):
    from qoslint.read import volumes

    parsed, parse = [], volumes._parse
    monkeypatch.setattr(
        volumes, "_parse", lambda source, namespace: parsed.append(source.path) or parse(source, namespace)
    )
    for name, line in (("heap", "JAVA_OPTS: -Xmx2g"), ("unused", "JAVA_OPTS: -Xmx2g"), ("plain", "LEVEL: debug")):
        write(f"{name}.yaml", f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  {line}\n")
    for name in ("heap", "plain"):
        save(f"{name}-pod.yaml", pod(app(more={"envFrom": [{"configMapRef": {"name": name}}]}), name=name))
    assert qoslint("check", "--format", "json").rules == ["runtime-exceeds-limit"]
    assert parsed == ["heap.yaml"]


@pytest.mark.parametrize(
    ("made", "folder", "files", "expected"),
    [
        (server("redis", "/conf/r.conf"), "/conf/", {"r.conf": "port 1\nMAXMEMORY 2gb\n"}, EXCEEDS),
        (server("redis"), "/conf", {"r.conf": "maxmemory 2gb\n"}, []),
        (
            server("redis", "/conf/r.conf"),
            "/conf",
            {"r.conf": "maxmemory 2gb\ninclude /conf/b\n", "b": "maxmemory 0"},
            [],
        ),
        (server("redis", "/conf/r.conf"), "/conf", {"r.conf": "include /conf/r.conf\ninclude /conf/r.conf"}, []),
        (server("redis", "/conf/r.conf --maxmemory 1mb"), "/conf", {"r.conf": "maxmemory 1Gi\r\n"}, REFUSED),
        (server("bitnami/redis"), "/opt/bitnami/redis/mounted-etc", {"redis.conf": "maxmemory 2gb"}, EXCEEDS),
        (
            script("/start.sh", image="bitnami/redis"),
            "/opt/bitnami/redis/mounted-etc",
            {"redis.conf": "maxmemory 2gb", "start.sh": 'ARGS+=("--maxmemory 512mb")'},
            [],
        ),
        (server("postgres", "-c config_file=/c/p"), "/c", {"p": "shared_buffers = '2GB'  # more\n"}, EXCEEDS),
        (server("postgres"), "/etc/postgresql", {"postgresql.conf": "shared_buffers = 2GB\n"}, []),
        (server("mysql"), "/etc/mysql/conf.d", {"a.cnf": "[mysqld]\ninnodb_buffer_pool_size = 2G\n"}, EXCEEDS),
        (server("mysql"), "/etc/mysql/conf.d", {"a.cnf": "[backup]\ninnodb_buffer_pool_size = 2G\n"}, []),
        (
            server("mongo", "--config /c/m"),
            "/c",
            {"m": "storage:\n  wiredTiger:\n    engineConfig:\n      cacheSizeGB: 2"},
            EXCEEDS,
        ),
        (app("/c/start.sh", JAVA_OPTS="-Xmx2g"), "/c", {"start.sh": "java $JAVA_OPTS -Xmx512m Main"}, []),
    ],
)
def test_mounted_files(made, folder, files, expected):
    assert found(*with_files(made, folder, files)) == expected


def test_a_file_mounted_by_sub_path():
    objects = with_files(
        server("redis", "/etc/redis.conf"), "/etc/redis.conf", {"main": "maxmemory 2gb"}, subPath="main"
    )
    assert found(*objects) == EXCEEDS


def test_the_limit_may_be_a_default_or_the_pods():
    bare = app("java -Xmx2g Main") | {"resources": {"requests": {"memory": "1Gi"}}}
    assert found(pod(bare)) == []
    assert found(pod(bare, resources={"limits": {"memory": "1Gi"}})) == EXCEEDS
    finding = only(pod(bare), limit_range(default={"memory": "1536Mi"}))
    assert line_at(finding["related"][0]) == '"memory": "1536Mi"'


def test_a_wrong_unit_in_the_limit_is_the_only_finding():
    assert found(pod(app("java -Xmx2g Main", memory="512m"))) == ["error memory-unit"]


def test_huge_pages_are_outside_the_limit():
    made = server("postgres", "-c shared_buffers=2GB")
    made["resources"]["limits"]["hugepages-2Mi"] = "3Gi"
    assert found(pod(made)) == []


def test_a_variable_that_containers_share_is_meant_for_the_largest():
    small = app(name="proxy", memory="64Mi", JAVA_OPTS="-Xmx2g")
    assert found(pod(small, app(memory="3Gi", JAVA_OPTS="-Xmx2g"))) == []
    assert only(pod(small, app(JAVA_OPTS="-Xmx2g")))["container"] == "app"


def test_a_size_is_found_at_the_start_of_a_long_chain_of_variables():
    chain = {f"V{index + 1}": f"$(V{index})x" for index in range(1200)}
    finding = only(pod(app(V0="-Xmx2g -Dchain=", **chain, JAVA_TOOL_OPTIONS="$(V1200)")))
    assert finding["rule"] == "runtime-exceeds-limit"


def test_empty_variables_that_double_each_other_stay_empty():
    doubling = {f"V{index + 1}": f"$(V{index})$(V{index})" for index in range(60)}
    assert found(pod(app("java -Xmx2g$(V60) Main", V0="", **doubling))) == EXCEEDS


@pytest.mark.slow
def test_variables_that_double_each_other_end_as_unknown():
    doubling = {f"V{index + 1}": f"$(V{index})$(V{index})" for index in range(60)}
    assert found(pod(app("java -Xmx2g $(V60) Main", V0="ab", **doubling))) == []


@pytest.mark.parametrize(
    "field",
    ["env", "envFrom", "args", "command", "volumeMounts"],
)
@pytest.mark.parametrize(
    "value", [None, 1, "heap", [None, 1, [], {}], [{"name": [], "valueFrom": 1, "configMapRef": []}]]
)
def test_a_field_of_the_wrong_shape_is_left_to_a_schema_validator(field, value):
    assert found(pod(server("redis") | {field: value})) == []


HEAD = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  containers:\n"
LIMIT = "resources: {limits: {memory: 1Gi}}"
FIRST = f"  - name: a\n    image: a\n    {LIMIT}\n"


@pytest.mark.parametrize(
    "text",
    [
        f"  - {{name: a, image: a, env: [{{name: K, value: hunter2}}, {{name: JAVA_OPTS, value: -Xmx2g}}], {LIMIT}}}\n",
        f"{FIRST}    command: [sh, -c, KEY=hunter2 java -Xmx2g -Dkey=hunter2 Main]\n",
        f"{FIRST}    command:\n    - java\n    - -Xmx2g -Dkey=hunter2\n",
        f"{FIRST}    env:\n    - name: JAVA_OPTS\n      value: hunter2 -Xmx2g\n",
        f"{FIRST}    args:\n    - redis-server\n    - --requirepass\n    - hunter2\n    - --maxmemory\n    - 2gb\n",
        f"{FIRST}    command:\n    - sh\n    - -c\n    - |\n      run -p \\\n        hunter2 -Xmx2g\n",
    ],
)
@pytest.mark.parametrize("output", ["text", "json", "sarif", "markdown"])
def test_no_other_value_is_shown(text, output):
    ran = qoslint("check", write("a.yaml", HEAD + text), "--format", output)
    assert "2g" in ran.out.lower()
    assert "hunter2" not in ran.out


def env_lines(name, value):
    return f"{FIRST}    env:\n    - name: {name}\n      value: {value}\n"


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("GOMEMLIMIT", "512Mi", "512MiB"),
        ("GOMEMLIMIT", '"0.5GiB"', '"512MiB"'),
        ("GOMEMLIMIT", "512M", "512M"),
        ("JAVA_TOOL_OPTIONS", "-Xmx700Mi", "-Xmx700m"),
        ("JAVA_OPTS", "'-Da=700Mi -Xms700Mi -Xmx700Mi'  # 700Mi", "'-Da=700Mi -Xms700m -Xmx700m'  # 700Mi"),
        ("JAVA_OPTS", ">-\n        -server\n        -Xmx700Mi", ">-\n        -server\n        -Xmx700m"),
        ("NODE_OPTIONS", "--max-old-space-size=512Mi", "--max-old-space-size=512"),
        ("MAX_HEAP_SIZE", "700Mi", "700Mi"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_safe_fix(name, before, after, line_end):
    Path("a.yaml").write_bytes((HEAD + env_lines(name, before)).replace("\n", line_end).encode())
    qoslint("check", "a.yaml", "--fix")
    assert Path("a.yaml").read_bytes() == (HEAD + env_lines(name, after)).replace("\n", line_end).encode()


def test_a_value_that_is_the_limit_too_has_no_fix():
    text = HEAD + env_lines("GOMEMLIMIT", "*memory").replace("1Gi", "&memory 1Gi")
    (finding,) = qoslint("check", write("a.yaml", text), "--format", "json").json["findings"]
    assert finding["rule"] == "invalid-runtime-size"
    assert finding["fix"] is None


def test_a_comment_on_the_line_of_a_size_suppresses_it():
    text = HEAD + env_lines("JAVA_OPTS", "-Xmx2g  # qoslint: ignore[runtime-exceeds-limit]")
    assert qoslint("check", write("a.yaml", text), "--format", "json").json["findings"] == []


def test_the_message_gives_both_amounts():
    (finding,) = report(pod(server("postgres", "-c shared_buffers=262144")))["findings"]
    assert "gives PostgreSQL 2Gi of shared buffers, above its memory limit of 1Gi" in finding["message"]


def test_the_advice_for_a_percentage_is_a_percentage():
    (finding,) = report(pod(app(JAVA_TOOL_OPTIONS="-XX:MaxRAMPercentage=100")))["findings"]
    assert finding["help"].startswith("lower the size to about 75 percent;")


@pytest.mark.parametrize("runtime", RUNTIMES, ids=lambda runtime: runtime.name)
def test_every_variable_that_holds_a_bare_size_has_a_hint(runtime):
    names = [name for setting in runtime.settings for name in (*setting.variables, *setting.launcher_variables)]
    assert [name for name in names if find_hints(name).isdisjoint(runtime.hints)] == []


def test_a_server_without_a_size_is_not_looked_into(monkeypatch):
    monkeypatch.setattr("qoslint.runtimes.sizes.find_runtime_uses", None)
    assert found(*with_files(server("redis", "/conf/r.conf"), "/conf", {"r.conf": "port 1"})) == []
    assert found(pod(app(MONGODB_URI="mongodb://db", POSTGRES_HOST="db"))) == []


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"JAVA_TOOL_OPTIONS": "-Xmx993m"}, EXCEEDS),
        ({"JAVA_TOOL_OPTIONS": "-Xmx992m"}, []),
        ({"JAVA_TOOL_OPTIONS": "-XX:MaxRAMPercentage=99"}, EXCEEDS),
        ({"JAVA_OPTS": "-Xmx1000m"}, []),
    ],
)
def test_the_jvm_needs_room_beside_its_heap(variables, expected):
    assert found(pod(app(**variables)), flags="--select runtime-exceeds-limit") == expected


@pytest.mark.parametrize(
    ("image", "args", "expected"),
    [
        ("rhel9/redis-7", "", EXCEEDS),
        ("sclorg/redis-7-c9s", "run-redis", EXCEEDS),
        ("redis", "run-redis", EXCEEDS),
        ("redis:7", "", []),
        ("redis:7", "docker-entrypoint.sh", []),
        ("rhel9/redis-7", "redis-server", []),
        ("redis-exporter", "", []),
    ],
)
def test_only_a_launcher_reads_redis_conf_unasked(image, args, expected):
    redis = server(image, args, more={"volumeMounts": [{"name": "conf", "mountPath": "/etc/redis"}]})
    cache = pod(redis, volumes=[{"name": "conf", "configMap": {"name": "conf"}}])
    conf = config_map(**{"redis.conf": "maxmemory 1gb"})
    assert found(cache, conf, flags="--select runtime-exceeds-limit") == expected
