"""FastAPI and Flask, in process."""

from support.applications import Application

FASTAPI = {
    "shop/__init__.py": "",
    "shop/database.py": """
        import os
        from sqlalchemy import ForeignKey, create_engine
        from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, sessionmaker

        engine = create_engine("postgresql://shop@localhost/production", pool_size=5)
        Session = sessionmaker(engine)

        class Base(DeclarativeBase):
            pass

        class User(Base):
            __tablename__ = "users"
            id: Mapped[int] = mapped_column(primary_key=True)
            name: Mapped[str]

        class Order(Base):
            __tablename__ = "orders"
            id: Mapped[int] = mapped_column(primary_key=True)
            user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
            quantity: Mapped[int]

        def get_db():
            with Session() as session:
                yield session
    """,
    "shop/orders.py": """
        from fastapi import APIRouter, Depends, Header, HTTPException, Response
        from pydantic import BaseModel, Field
        from .database import Order, User, get_db

        router = APIRouter(prefix="/orders")

        class NewOrder(BaseModel):
            quantity: int = Field(gt=0, le=50)

        def get_current_user(authorization: str = Header("")) -> User:
            raise HTTPException(401)

        def role(x_role: str = Header("guest")) -> str:
            return x_role.lower()

        @router.post("", status_code=201)
        def create(new: NewOrder, response: Response,
                   db=Depends(get_db), user=Depends(get_current_user)):
            db.add(order := Order(user_id=user.id, quantity=new.quantity))
            db.commit()
            response.headers["Location"] = f"/orders/{order.id}"
            return {"total": new.quantity * 5}

        @router.get("/{key}")
        async def read(key: int, db=Depends(get_db), user=Depends(get_current_user)):
            order = db.get(Order, key)
            if order is None or order.user_id != user.id:
                raise HTTPException(404)
            return {"quantity": order.quantity}

        @router.put("/limit")
        def limit(new: NewOrder, who: str = Depends(role)):
            if who != "admin":
                raise HTTPException(403)
            return new
    """,
    "shop/main.py": """
        from contextlib import asynccontextmanager
        from fastapi import FastAPI, Request
        from fastapi.staticfiles import StaticFiles
        from . import orders

        @asynccontextmanager
        async def lifespan(app):
            yield {"version": 4}

        def create_app():
            app = FastAPI(lifespan=lifespan)
            app.mount("/assets", StaticFiles(directory="built/assets"))
            app.include_router(orders.router, prefix="/v1")

            @app.get("/version")
            def version(request: Request):
                return request.state.version + 1

            return app
    """,
}


def test_fastapi(project):
    app = Application(project, FASTAPI, budget=24)
    assert app.has_rung("create", "POST /v1/orders {'quantity': ", "user='owner' -> 201 {'total': ")
    assert app.has_rung("create", "-> 401")
    app.breaks(
        create=('f"/orders/{', 'f"/order/{', "headers['location'] was '/orders/1'"),
        read=(" or order.user_id != user.id", "", "GET /v1/orders/", "was 404"),
        limit=("le=50", "le=60", "{'quantity': 51}", "was 422"),
        create_app=("version + 1", "version + 2", "GET /version: body was 5, now 6"),
    )
    app.holds(
        ('"/{key}")\nasync def read(key: int', '"/{number}")\ndef read(number: int'),
        ("Order, key)", "Order, number)"),
    )


FLASK = {
    "blog/__init__.py": """
        from flask import Flask
        from .models import db

        def create_app(config=None):
            app = Flask(__name__)
            app.config.update(SECRET_KEY="x", SQLALCHEMY_DATABASE_URI="mysql://blog@localhost/blog")
            db.init_app(app)
            from .posts import posts
            app.register_blueprint(posts, url_prefix="/posts")
            return app
    """,
    "blog/models.py": """
        from flask_sqlalchemy import SQLAlchemy
        db = SQLAlchemy()

        class User(db.Model):
            id = db.Column(db.Integer, primary_key=True)

        class Post(db.Model):
            id = db.Column(db.Integer, primary_key=True)
            user_id = db.Column(db.ForeignKey("user.id"), nullable=False)
            title = db.Column(db.String, nullable=False)

            def siblings(self):
                return Post.query.filter_by(user_id=self.user_id).count() - 1
    """,
    "blog/posts.py": """
        from flask import Blueprint, abort, redirect, request, session, url_for
        from .models import Post, db
        posts = Blueprint("posts", __name__)

        @posts.get("/")
        def index():
            page = request.args.get("page", 1, type=int)
            if page < 1:
                abort(400)
            return {"offset": (page - 1) * 20}, {"Cache-Control": "no-store"}

        @posts.post("/")
        def create():
            if "user_id" not in session:
                abort(401)
            db.session.add(Post(user_id=session["user_id"], title=request.form["title"].strip()))
            db.session.commit()
            return redirect(url_for(".index"))

        @posts.put("/<int:key>")
        def rename(key):
            db.get_or_404(Post, key).title = request.get_json()["title"]
            db.session.commit()
            return "", 204

        @posts.post("/leave")
        def leave():
            session.clear()
            return "", {"X-Frame-Options": "DENY"}

        def link(key: int) -> str:
            return url_for("posts.rename", key=abs(key))
    """,
}


def test_flask(project):
    app = Application(project, FLASK, budget=24)
    assert app.has_rung("create", "POST /posts/ form={'title': 'abc'} user='owner' -> 302")
    app.breaks(
        index=("page < 1", "page < 0", "GET /posts/?page=0", "was 400"),
        create=(".strip()", ".title()", "inserted rows of post[0].title"),
        rename=(
            '    db.session.commit()\n    return "", 204',
            '    return "", 204',
            "PUT /posts/",
            "updated rows",
        ),
        leave=("session.clear()", "pass", "session"),
        link=("abs(key)", "abs(key) + 1", "'/posts/3'"),
        Post__siblings=("- 1\n", "\n"),
    )
    app.holds(('@posts.get("/")', '@posts.route("/")'))
    without_an_app = app.after(("db.init_app(app)", "db.init_app(ap)"))
    assert "now raises NameError" in without_an_app.pop("create_app")["detail"]
    assert {each["state"] for each in without_an_app.values()} == {"unprobeable"}


def test_a_route_that_now_crashes_names_its_line(project):
    source = """\
        from flask import Flask
        app = Flask(__name__)

        @app.get("/third/<int:n>")
        def third(n):
            return {"third": round(n / 3)}
    """
    words = "now raises NameError: name 'round_to' is not defined (src/app.py:6)"
    Application(project, source, budget=10).breaks(third=("round(", "round_to(", "GET /", words))
