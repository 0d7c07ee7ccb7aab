"""pydantic, pydantic-settings, attrs, SQLAlchemy, numpy and pandas."""

from support.applications import Application, frameworks_python

VALIDATED = {
    "../.env": "API_KEY=from-the-dotenv-file\n",
    "../.gitignore": ".env\n",
    "app.py": """
        import attrs
        from pydantic import BaseModel, EmailStr, Field, field_validator
        from pydantic_settings import BaseSettings, SettingsConfigDict

        class Settings(BaseSettings):
            model_config = SettingsConfigDict(env_file=".env")
            api_key: str
            workers: int
            vat: int = 20

        settings = Settings()

        def gross(cents: int) -> dict:
            return {"gross": cents + cents * settings.vat // 100, "key": settings.api_key}

        class Name(BaseModel):
            text: str = Field(min_length=2, max_length=20)

        def named(text: str) -> Name:
            return Name(text=text.strip())

        class User(BaseModel):
            email: EmailStr
            age: int

            @field_validator("age")
            @classmethod
            def grown_up(cls, age):
                if age < 18:
                    raise ValueError("too young")
                return age

            def domain(self) -> str:
                return self.email.partition("@")[2]

        @attrs.define
        class Box:
            width: int = attrs.field(validator=attrs.validators.le(120))
            height: int = attrs.field()

            @height.validator
            def _stands(self, _, height):
                if height <= 0:
                    raise ValueError("flat")

            def area(self) -> int:
                return self.width * self.height
    """,
}


def test_validated_models(project):
    app = Application(project, VALIDATED)
    assert app.not_pinned == {}
    assert "from-the-dotenv-file" not in project.pin_text
    app.breaks(
        gross=("vat: int = 20", "vat: int = 90"),
        named=("max_length=20", "max_length=30", "string_too_long"),
        User__grown_up=("age < 18", "age < 17", "age=17"),
        User__domain=("[2]", "[0]"),
        Box___stands=("le(120)", "le(130)", "width=121"),
    )
    app.holds(
        ("    email: EmailStr\n    age: int\n", "    age: int\n    email: EmailStr\n"),
        ('"too young"', '"must be 18 or over"'),
    )


SQLALCHEMY = """
    from sqlalchemy import select
    from sqlalchemy.ext.asyncio import AsyncSession, async_sessionmaker, create_async_engine
    from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

    sessions = async_sessionmaker(create_async_engine("postgresql+asyncpg://localhost/production"))

    class Base(DeclarativeBase):
        pass

    class Note(Base):
        __tablename__ = "note"
        id: Mapped[int] = mapped_column(primary_key=True)
        owner_id: Mapped[int]
        done: Mapped[bool]

    def open_notes(owner: int):
        return select(Note).where(Note.owner_id == owner, Note.done == False)

    def notes_of(db: Session, owner: int) -> list[Note]:
        return list(db.scalars(select(Note).filter_by(owner_id=owner)))

    def draft(db: Session, owner: int) -> None:
        db.add(Note(owner_id=owner * 2, done=True))

    async def finish(db: AsyncSession, key: int) -> None:
        if note := await db.get(Note, key):
            note.done = True
            await db.commit()

    async def add(owner: int) -> None:
        async with sessions.begin() as db:
            db.add(Note(owner_id=owner, done=False))
"""


def test_sqlalchemy(project):
    app = Application(project, SQLALCHEMY)
    assert app.not_pinned == {}
    app.breaks(
        open_notes=("== False", "is False", "sql"),
        notes_of=(".filter_by(owner_id=owner)", ""),
        draft=("owner * 2", "owner * 3"),
        finish=("await db.commit()", "await db.flush()", "uncommitted"),
        add=("done=False", "done=True", "inserted rows of note[0].done was 0, now 1"),
    )
    app.holds(
        (
            "    owner_id: Mapped[int]\n    done: Mapped[bool]\n",
            "    done: Mapped[bool]\n    owner_id: Mapped[int]\n",
        ),
        (
            "db.scalars(select(Note).filter_by(owner_id=owner))",
            "db.query(Note).filter(Note.owner_id == owner)",
        ),
    )


FRAMES = """
    import numpy as np
    import pandas as pd

    def late(loans: pd.DataFrame) -> int:
        return len(loans[loans["returned"] == False])

    def totals(df):
        return df.groupby("region")["amount"].sum()

    def spread(close: pd.Series, window: int = 3) -> pd.Series:
        return close.rolling(window).std(ddof=0)

    def stock(count: int):
        frame = pd.DataFrame({"shelf": ["a", "b"], "stock": [count % 100, 2]})
        return frame.astype({"shelf": "category"})

    def week(first: int):
        return pd.DataFrame({"in": [first % 9, 1], "out": [0, 5]}, index=["mon", "tue"])

    def ordered(first: int):
        return pd.DataFrame({"a": [first % 9], "b": [2]})

    def percent(values):
        return (np.asarray(values) / 7) * 100

    def zeros(count: int):
        return np.zeros(count % 4, dtype="int32")

    def today():
        return np.datetime64("today")

    def noisy(level: int) -> dict:
        return {"level": level + 1, "noise": np.random.normal()}
"""


def test_numpy_and_pandas(project):
    app = Application(project, FRAMES)
    assert app.not_pinned == {"today": "not deterministic: an answer holds today's real date"}
    app.breaks(
        late=("== False", "== True"),
        totals=(".sum()", ".max()", "'region'"),
        spread=("ddof=0", "ddof=1"),
        stock=('.astype({"shelf": "category"})', "", "dtypes['shelf'] was 'category'"),
        week=("[0, 5]", "[0, 6]", "['out']['tue'] was 5, now 6"),
        ordered=('{"a": [first % 9], "b": [2]}', '{"b": [2], "a": [first % 9]}', "order"),
        zeros=("int32", "int64", "dtype"),
        noisy=("level + 1", "level + 2"),
    )
    app.holds(("(np.asarray(values) / 7) * 100", "np.asarray(values) / 70 * 1000"))


def test_a_search_puts_no_number_in_an_array_that_would_wrap_round(project):
    capped = f"np.minimum(counts, {2**62})"
    source = f"import numpy as np\ndef share(counts: np.ndarray):\n    return {capped} / 7 * 100\n"
    project.commit(source).write(source.replace("/ 7 * 100", "* 100 / 7"))
    assert project.json("diff", "--python", frameworks_python())["summary"] == {"held": 1}
